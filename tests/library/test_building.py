"""spratc -shared and --header, and what several libraries do in one process."""

import json
import os
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "compiler"))
from test_spratc import CLANG, DECLARATION, MAIN, SCALE, SPRATC, Case

CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")
INCLUDE = f"-I{Path(SPRATC).parents[1] / 'include'}"
LINK = ["-L.", "-Wl,-rpath,$ORIGIN"]

AWKWARD = """#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include "kernels.h"
typedef int bool_;
enum class { this, that = -4 };
typedef enum { SLOW, FAST } Speed;
struct node { struct node *next; struct inner { int private; } inner;
              union { int i; float f; } u; enum { A, B } kind; };
#pragma pack(push, 2)
struct tight { char c; long l; };
#pragma pack(pop)
typedef struct __attribute__((aligned(32))) { unsigned bits : 3, : 0, more : 5; } Flags, *FlagsPointer;
struct counter { _Atomic int n; };
struct holder { struct counter counters[2]; };
typedef float Four __attribute__((vector_size(16)));
typedef struct { Four lanes; } Wide;
typedef struct { int i; } *Early, Late;
enum small : signed char { TINY = -1, LITTLE };
typedef enum : long { VAST } Large;
typedef struct { stream<float> field[2]; _Bool ready; } State;
typedef float Row[4];
typedef int Visitor(const struct node *, void *restrict);
kernel map shift(Offset new, Speed operator, inout stream<Offset> template) { template.x += new.x + operator; }
int delete(enum class class, struct node *n, Visitor *visit) { return visit(n, 0) + class; }
long sizes(struct tight t, FlagsPointer f, const State *s, struct counter *c) { return t.l + f->more + !s + !c; }
float rows(int n, float a[n][n], Row r, const float b[static 2][3], float (*(*pick)(int))[2]) { return !pick; }
size_t system_types(FILE *f, uint8_t b, struct timespec t, va_list v) { return !f + b + t.tv_nsec; }
int sum(int n, ...) { return n; }
int atomically(_Atomic int *p) { return *p; }
int held(struct holder *h, Wide *w, Early e) { return !h + !w + !e; }
float first_lane(Four four) { return four[0]; }
int fixed(enum small s, Large l) { return s + l; }
int old() { return 3; }
static int secret(void) { return 1; }
__attribute__((visibility("hidden"))) int hidden(void) { return secret(); }
"""
AWKWARD_CALLER = """#include "awkward.h"
#include "awkward.h"
static int visit(const struct node *n, void *p) { return n->inner.private_ + !p; }
int main(void) {
    struct node n;
    struct tight t = {1, 20};
    Flags f;
    n.inner.private_ = 10;
    f.more = 17;
    return !(delete_(that, &n, visit) == 7 && sizes(t, &f, 0, 0) == 39 && sum(4, 1) == 4 && old() == 3 &&
             held(0, 0, 0) == 3 && fixed(TINY, VAST) == -1);
}
"""


class Headers(Case):
    def test_c_and_cpp_compilers_accept_awkward_types(self):
        self.write("kernels.h", "typedef struct { int x; } Offset;\n" + DECLARATION)
        self.write("awkward.sprat", AWKWARD)
        self.write("caller.c", AWKWARD_CALLER)
        self.spratc("-shared", "--header=awkward.h", "awkward.sprat", "-o", "libawkward.so")
        strict = [INCLUDE, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "caller.c"]
        for compiler in ([CC, "-std=c99", "-D_POSIX_C_SOURCE=200809"], [CXX, "-xc++", "-std=c++11"]):
            self.execute(*compiler, *strict, *LINK, "-lawkward", "-o", "caller")
            self.output_of("caller")
        for language in (["-std=c2x"], ["-xc++", "-std=c++20"]):
            self.execute(CLANG, *language, *strict, "-fsyntax-only")
        header = (self.folder / "awkward.h").read_text()
        self.assertIn("atomically is left out", header)
        self.assertIn("first_lane is left out", header)
        self.assertNotRegex(header, "secret|hidden")

    def test_a_header_of_plain_c_is_used_where_it_is_found(self):
        (self.folder / "out").mkdir()
        self.write("point.h", "#pragma once\nstruct point { int x, y; };\n")
        self.write("lib.sprat", '#include "point.h"\nint x_of(struct point p) { return p.x; }\n')
        self.write("out/alone.c", '#include "lib.h"\nstruct point p = {1, 2};\n')
        self.write("out/both.c", '#include "lib.h"\n#include "point.h"\n')
        self.spratc("-c", "--header", "out/lib.h", "lib.sprat")
        self.execute(CC, INCLUDE, "-fsyntax-only", "out/alone.c")
        self.execute(CC, INCLUDE, "-I.", "-fsyntax-only", "out/both.c")

    def test_a_header_of_plain_c_must_agree_with_the_library_and_may_declare_its_functions(self):
        self.write("api.h", "typedef REAL real;\nstruct pair { real a, b; };\nreal sum(struct pair *p);\n")
        self.write("lib.sprat", '#include "api.h"\nreal sum(struct pair *p) { return p->a + p->b; }\n')
        self.spratc("-c", "-DREAL=double", "--header=lib.h", "lib.sprat")
        self.execute(CXX, INCLUDE, "-DREAL=double", "-fsyntax-only", "-xc++", "lib.h")
        said = self.execute(CC, INCLUDE, "-DREAL=float", "-fsyntax-only", "lib.h", status=1).stderr
        self.assertIn("real has another size in the library", said)
        self.assertIn("struct pair has another size in the library", said)

    def test_refusals(self):
        self.write("a.sprat", "struct s { int i; };\nint a(struct s s) { return s.i; }\n")
        self.write("b.sprat", "struct s { long l; };\nlong b(struct s s) { return s.l; }\n")
        self.write("c.sprat", '#include "mine.h"\n')
        self.write("mine.h", "int mine;\n")
        self.write("d.sprat", "void absent(void);\nvoid d(void) { absent(); }\n")
        for words, message in [
            (["-shared", "--header=x.h", "a.sprat", "b.sprat"], "'struct s', which two files define differently"),
            (["-shared", "--header=mine.h", "c.sprat"], "overwrite"),
            (["-shared", "--header=a.sprat", "c.sprat"], "--header"),
            (["-shared", "--header=lib.so", "c.sprat"], "--header"),
            (["-shared", "--run", "a.sprat"], "cannot be used together"),
            (["--header=x.h", "one.sprat"], "--header needs -shared or -c"),
            (["-shared", "d.sprat"], "absent"),
        ]:
            self.assertIn(message, self.spratc(*words, "-o", "lib.so", status=1).stderr)
            self.assertFalse((self.folder / "x.h").exists() or (self.folder / "lib.so").exists())
        self.assertEqual((self.folder / "mine.h").read_text(), "int mine;\n")


class Linking(Case):
    def test_objects_make_a_library_whose_files_stop_together(self):
        at = "int at(int i) { stream<int> s(2); streamFill(s, 4); return streamGet(s, i); }"
        self.write("inner.sprat", SCALE + at)
        self.write("outer.sprat", "int at(int);\nint outer(int i) { return at(i) + 100; }\n")
        self.write("plain.c", "int at(int);\nint plain(int i) { return at(i) + 100; }\n")
        self.write(
            "caller.c",
            """#include "both.h"
            #include <stdio.h>
            int plain(int);
            int main(void) {
                printf("%d ", outer(1)), printf("%d ", plain(2)), printf("%d ", outer(2));
                puts(spratMessage());
            }""",
        )
        self.spratc("-c", "inner.sprat", "outer.sprat")
        self.spratc("-shared", "--header=both.h", "inner.o", "outer.o", "plain.c", "-o", "libboth.so")
        self.execute(CC, INCLUDE, "caller.c", *LINK, "-lboth", "-o", "caller")
        self.assertRegex(self.output_of("caller"), "^104 100 0 inner.sprat:4: error: streamGet: index 2 is out")

    def test_objects_are_known_by_content_and_archives_give_statuses_or_a_warning(self):
        self.write("inner.sprat", "int at(int i) { stream<int> s(2); return streamGet(s, i) + 4; }")
        self.write("outer.sprat", "int at(int);\nint outer(int i) { return at(i) + 100; }\n")
        self.write(
            "caller.c",
            """#include "all.h"
            #include <stdio.h>
            int at(int);
            int main(void) {
                printf("%d ", outer(1)), printf("%d ", at(2)), printf("%d ", outer(3));
                puts(spratMessage());
            }""",
        )
        expected = "^104 0 0 inner.sprat:1: error: streamGet: index 3"
        self.spratc("-c", "inner.sprat", "-o", "inner.obj")
        self.spratc("-c", "outer.sprat")
        self.execute("ar", "rc", "libplain.a", "inner.obj")
        self.spratc("--archive", "inner.obj", "-o", "libguarded.a")
        for inner in [
            "inner.obj",
            "-Wl,inner.obj",
            "-Wl,--whole-archive,libplain.a,--no-whole-archive",
            "-Wl,--whole-archive,-lguarded,--no-whole-archive",
            "-lguarded",
        ]:
            with self.subTest(inner):
                done = self.spratc("-shared", "--header=all.h", "outer.o", "-L.", inner, "-o", "liball.so")
                self.assertEqual(done.stderr, "")
                self.assertIn("int at(", (self.folder / "all.h").read_text())
                self.execute(CC, INCLUDE, "caller.c", *LINK, "-lall", "-o", "caller")
                self.assertRegex(self.output_of("caller"), expected)
        for inner in ("libplain.a", "-lplain"):
            said = self.spratc("-shared", "outer.o", "-L.", inner, "-o", "liball.so").stderr
            self.assertRegex(said, "warning: .*libplain.a.*--whole-archive")
        self.spratc("--archive", "--header=all.h", "outer.sprat", "libguarded.a", "-o", "libstatic.a")
        self.spratc("caller.c", "libstatic.a", "-o", "caller")
        self.assertRegex(self.output_of("caller"), expected)

    def test_an_entry_that_the_runtime_lacks_is_a_status(self):
        self.write("lib.sprat", "int through(int (*call)(void)) { return call() + 100; }")
        self.write(
            "newer.cpp",
            """#include "lib.h"
            #include "runtime/entries/entries.h"
            #include <cstdio>
            asm(SPRAT_FIRST_ENTRY
            #define SPRAT_HOST_ENTRY SPRAT_SKIP_ENTRY
            #define SPRAT_CALLER_ENTRY SPRAT_SKIP_ENTRY
            #include "runtime/entries/entries.def"
                SPRAT_FORWARD_ENTRY(for_caller, 1) SPRAT_FORWARD_ENTRY(for_host, 0));
            extern "C" int for_caller(), for_host();
            int main() {
                std::printf("%d %d %d ", for_caller(), through(for_caller), for_host());
                std::printf("%d ", through(for_host));
                std::puts(spratMessage());
            }""",
        )
        self.spratc("-shared", "--header=lib.h", "lib.sprat", "-o", "liblib.so")
        source = Path(__file__).resolve().parents[2]
        self.execute(CXX, INCLUDE, f"-I{source}", "newer.cpp", *LINK, "-llib", "-o", "newer")
        self.assertRegex(self.output_of("newer"), "^1 101 0 0 this library needs a newer runtime")

    def test_libraries_opened_apart_share_one_runtime_and_keep_their_own_kernels(self):
        ones = "stream<int> ones(void) { stream<int> s = streamAlloc(int, 1); streamFill(s, 1); return s; }"
        self.write("a.sprat", SCALE + ones)
        self.write("b.sprat", SCALE.replace("*=", "+="))
        self.write(
            "host.c",
            """#include <dlfcn.h>
            #include <sprat/sprat.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <string.h>
            #include <unistd.h>
            typedef SpratStatus Call(const SpratOperand *);
            /* A library must load while the runtime is busy, here with starting. */
            char *getenv(const char *name) {
                if (!strcmp(name, "SPRAT_POLICY")) dlopen("./libb.so", RTLD_NOW);
                return strcmp(name, "SPRAT_REPORT") ? 0 : "run.json";
            }
            int main(int argc, char **argv) {
                alarm(60);
                void *a = dlopen("./liba.so", RTLD_NOW | (argc > 1 ? RTLD_GLOBAL : RTLD_LOCAL));
                SpratStream s = ((SpratStream (*)(void))dlsym(a, "ones"))();
                void *b = dlopen("./libb.so", RTLD_NOW | RTLD_NOLOAD);
                int five = 5, value = 0;
                SpratOperand operands[] = {{0, &five}, {&s, 0}};
                ((Call *)dlsym(a, "spratCall_scale"))(operands);
                dlclose(a);
                ((Call *)dlsym(b, "spratCall_scale"))(operands);
                ((__typeof__(spratWrite) *)dlsym(b, "spratWrite"))(s, &value, sizeof value);
                printf("%d %s", value, ((const char *(*)(void))dlsym(b, "spratInterface"))());
                ((Call *)dlsym(b, "spratCall_scale"))(operands);
                exit(7);
            }""",
        )
        for name in "ab":
            self.spratc("-shared", f"{name}.sprat", "-o", f"lib{name}.so")
        self.execute(CC, INCLUDE, "host.c", "-rdynamic", "-ldl", "-o", "host")
        for words in ([], ["global"]):
            value, interface = self.execute("./host", *words, status=7).stdout.split(" ", 1)
            self.assertEqual(value, "10")
            kernels = json.loads((self.folder / "run.json").read_text())["kernels"]
            self.assertEqual([sum(kernel["calls"].values()) for kernel in kernels], [1, 2])
        integer = {"kind": "signed", "size": 4}
        parameters = [
            {"name": "factor", "mode": "value", "type": integer},
            {"name": "s", "mode": "inout", "type": integer},
        ]
        scale = {"name": "scale", "parameters": parameters}
        self.assertEqual(json.loads(interface), {"version": 1, "kernels": [scale], "functions": []})

    def test_a_program_shares_its_runtime_with_a_library_and_still_stops_at_its_own_errors(self):
        self.write("lib.sprat", SCALE + "int at(stream<int> s, int i) { return streamGet(s, i); }")
        check = 'printf("%d %d ", at(s, 0), at(s, 3)); puts(spratMessage()); streamGet(s, 4);\n    return'
        declarations = "#include <sprat/sprat.h>\nint at(stream<int>, int);\n" + DECLARATION
        self.write("main.sprat", declarations + MAIN.replace("return", check))
        self.spratc("-shared", "lib.sprat", "-o", "liblib.so")
        self.spratc("main.sprat", *LINK, "-llib", "-o", "main")
        done = self.execute("./main", status=1)
        self.assertRegex(done.stdout, "^14\n14 0 lib.sprat:4: error: streamGet: index 3")
        self.assertRegex(done.stderr, "^main.sprat:.* streamGet: index 4")

    def test_a_program_may_call_its_own_kernels_from_cpp_to_the_very_end(self):
        self.write("scale.sprat", SCALE)
        self.write(
            "main.cpp",
            """#include "scale.h"
            #include <cstdio>
            #include <sprat/sprat.hpp>
            struct Last {
                sprat::Stream<int> s{2};
                ~Last() { std::printf("%d %d %s", scale(3, s), s.get(1), (scale(1, {}), spratMessage())); }
            } last;
            int main() { last.s.fill(2); }""",
        )
        self.spratc("-c", "--header=scale.h", "scale.sprat")
        self.spratc("main.cpp", "scale.o", "-o", "main")
        self.assertRegex(self.output_of("main"), "^0 6 scale: the handle for 's' names no stream")


if __name__ == "__main__":
    unittest.main()

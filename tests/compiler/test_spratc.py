"""spratc as a command: its options, its outputs, and its way with other kinds of file."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SPRATC = os.environ.get("SPRATC", str(HERE.parents[1] / "build/bin/spratc"))
CLANG = Path(os.environ.get("CLANG", "/usr/lib/llvm-19/bin/clang"))

SCALE = """kernel map scale(int factor, inout stream<int> s) {
    s *= factor;
}
"""
MAIN = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    stream<int> s(3);
    streamFill(s, 7);
    scale(argc > 1 ? atoi(argv[1]) : 2, s);
    printf("%d\\n", streamGet(s, 2));
    return argc > 2;
}
"""
DECLARATION = "kernel map scale(int factor, inout stream<int> s);\n"


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.write("one.sprat", SCALE + MAIN)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def execute(self, *command, status=0, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
        done = subprocess.run(
            command, cwd=self.folder, env=inherited | settings, capture_output=True, text=True, timeout=600, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def spratc(self, *words, **more):
        return self.execute(SPRATC, "--no-cuda", *words, **more)

    def output_of(self, program, **settings):
        return self.execute(str(self.folder / program), **settings).stdout


class CommandLine(Case):
    def test_run_passes_arguments_and_status_and_leaves_nothing(self):
        (self.folder / "tmp").mkdir()
        done = self.spratc("--run", "one.sprat", "--", "3", "-x", status=1, TMPDIR=str(self.folder / "tmp"))
        self.assertEqual((done.stdout, done.stderr), ("21\n", ""))
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*")), ["one.sprat", "tmp"])

    def test_mistakes_are_named(self):
        cases = {
            "no input files": [],
            "cannot read 'absent.sprat'": ["absent.sprat"],
            "unknown option '--chek'": ["--chek", "one.sprat"],
            "'-o' needs a value": ["one.sprat", "-o"],
            "overwrite the input": ["one.sprat", "-o", "./one.sprat"],
            "named like a source": ["-o", "two.sprat", "one.sprat"],
            "no folder 'absent'": ["one.sprat", "-o", "absent/program"],
            "cpp, cuda, opencl, ir, llvm and ptx": ["--emit=java", "one.sprat"],
            "cannot be used together": ["-c", "--run", "one.sprat"],
            "need --run": ["one.sprat", "--", "3"],
            "cannot tell what 'notes.txt' is": ["notes.txt"],
        }
        for message, words in cases.items():
            with self.subTest(message):
                self.assertIn(message, self.spratc(*words, status=1).stderr)
        self.assertEqual((self.folder / "one.sprat").read_text(), SCALE + MAIN)

    def test_help_and_version(self):
        self.assertIn("--cuda-arch", self.spratc("--help").stdout)
        self.assertRegex(self.spratc("--version").stdout, r"^spratc \d+\.\d+")

    def test_a_path_stays_text(self):
        name = 'a "b" $(c) \\n ??= é.sprat'
        self.write(name, "kernel map k(inout stream<int> s) { s = 1 / s; }\nint main() { stream<int> s(1); k(s); }")
        self.spratc(name, "-g", "--check", "-o", "a b")
        self.assertIn(f"{name}:1: error", self.execute(str(self.folder / "a b"), status=1).stderr)

    def test_without_a_toolkit_it_builds_for_the_cpu_and_says_so(self):
        done = self.execute(SPRATC, "one.sprat", CUDACXX="/absent/nvcc")
        self.assertRegex(done.stderr, "/absent/nvcc.*for the CPU alone")
        self.assertEqual(self.output_of("a.out"), "14\n")

    def test_a_program_needs_only_the_c_library(self):
        self.spratc("one.sprat")
        needed = self.execute("readelf", "--dynamic", "a.out").stdout
        self.assertIn("libc.so", needed)
        self.assertNotRegex(needed, r"LLVM|clang|antlr|cuda|fmt|stdc\+\+")


class SeparateCompilation(Case):
    def test_the_same_source_gives_the_same_object(self):
        self.write("static.sprat", "static " + SCALE + MAIN)
        for name in ("first.o", "second.o"):
            self.spratc("-c", "static.sprat", "-o", name)
        self.assertEqual((self.folder / "first.o").read_bytes(), (self.folder / "second.o").read_bytes())

    def setUp(self):
        super().setUp()
        self.write("scale.h", DECLARATION)
        self.write("scale.sprat", '#include "scale.h"\n' + SCALE)
        self.write("main.sprat", '#include "scale.h"\n' + MAIN)

    def test_objects_archives_and_dependency_files(self):
        self.spratc("-c", "-MMD", "scale.sprat", "main.sprat")
        self.assertEqual((self.folder / "main.d").read_text().split()[0], "main.o:")
        self.assertIn("scale.h", (self.folder / "main.d").read_text())
        self.execute("ar", "rcs", "libscale.a", "scale.o")
        self.spratc("main.o", "-L", ".", "-lscale", "-o", "program")
        self.assertEqual(self.output_of("program"), "14\n")

    def test_a_declaration_that_disagrees_fails_to_link(self):
        for wrong in ("long factor, inout", "int factor, out"):
            self.write("main.sprat", DECLARATION.replace("int factor, inout", wrong) + MAIN)
            self.assertRegex(self.spratc("main.sprat", "scale.sprat", status=1).stderr, "undefined.*kernel map scale")

    def test_static_kernels_of_one_name_stay_apart(self):
        self.write(
            "part.sprat",
            "static kernel reduce k(out stream<int> s, reduce(+) int r) { r = s = VALUE; }\n"
            "int NAME(void) { stream<int> s(2); int r; k(s, &r); return r; }\n",
        )
        self.write("main.c", '#include <stdio.h>\nint f(void), g(void);\nint main() { printf("%d %d", f(), g()); }')
        self.spratc("-c", "part.sprat", "-DNAME=f", "-DVALUE=1", "-o", "f.o")
        self.spratc("-c", "part.sprat", "-D", "NAME=g", "-D", "VALUE=2", "-o", "g.o")
        self.spratc("main.c", "f.o", "g.o")
        self.assertEqual(self.output_of("a.out"), "2 4")

    def test_c_and_cpp_beside_sprat(self):
        six = "int six(void) { stream<int> s(1); streamFill(s, 2); scale(3, s); return streamGet(s, 0); }"
        self.write("lib.sprat", SCALE + six)
        self.write("one.c", "int one(void) { return sizeof 'a' / sizeof(int); }")
        self.write(
            "main.cpp",
            '#include <cstdio>\n#include <stdexcept>\nextern "C" int six(), one();\n'
            'int main() { try { throw std::runtime_error("x"); } catch (...) { std::printf("%d", six() + one()); } }',
        )
        self.spratc("main.cpp", "lib.sprat", "one.c", "-std=c++17", "-std=gnu11")
        self.assertEqual(self.output_of("a.out"), "7")


class Emit(Case):
    def test_the_cpp_is_readable_and_compiles_as_it_stands(self):
        self.spratc("--emit=cpp", "one.sprat", "-o", "kernels.cpp")
        self.assertIn("s = multiply(s, Lanes<int>(factor));", (self.folder / "kernels.cpp").read_text())
        self.execute(CLANG, "-std=c++20", "-w", "-c", "kernels.cpp", "-I", Path(SPRATC).parents[1] / "include")

    def test_other_forms(self):
        self.assertIn("s = multiply(s, factor);", self.spratc("--emit=cuda", "one.sprat").stdout)
        self.assertRegex(self.spratc("--emit=ir", "one.sprat").stdout, r"s#\d+ = \(s#\d+ \* factor#\d+\)")
        llvm = self.spratc("--emit", "LLVM", "one.sprat").stdout
        for text in ("@main(", "mul <4 x i32>", "mul <8 x i32>", "mul <16 x i32>"):
            self.assertIn(text, llvm)

    def test_loops_that_follow_an_extent_or_a_value_are_described(self):
        self.write(
            "loops.sprat",
            """kernel map k(int turns, int limit, gather stream<int> a, inout stream<int> s) {
                for (long i = 0, n = extentof(a, 1); i < n; i++)
                    for (int left = turns; left--;) s += a[[0]][[i]];
                while (s > limit) s /= 2;
                for (int j = 0; j < 3; j++)
                    for (int i = 1; s < 99 && i <= extentof(0); i += 2) s += j;
            }""",
        )
        loops = re.findall(r"parameter = (\S+), .dimension = (\S+), .within = (\S+)}", self.cpp("loops.sprat"))
        self.assertEqual(loops, [("2", "1", "-1"), ("0", "-1", "0"), ("-1", "0", "-1")])

    def test_a_fingerprint_follows_the_code_and_flags_alone(self):
        def fingerprint(text, *flags):
            self.write("k.sprat", text)
            return re.search(r"fingerprint = (\w+)", self.cpp("k.sprat", *flags))[1]

        table = "const int t[] = {1, 2}; kernel map k(inout stream<int> s) { s = t[s] + 1; }"
        self.assertEqual(fingerprint(table), fingerprint("int other;\n\n" + table, "-g"))
        changed = [table, table.replace("+ 1", "+ 2"), table.replace("1, 2", "1, 3")]
        self.assertEqual(len({*map(fingerprint, changed), fingerprint(table, "--fast-math")}), 4)

    def cpp(self, *words):
        return self.spratc("--emit=cpp", *words).stdout

    def test_only_fast_math_fuses(self):
        self.write("axpy.sprat", "kernel map axpy(float a, in stream<float> x, inout stream<float> y) { y += a * x; }")
        for flags, fused in (([], False), (["--fast-math"], True)):
            self.spratc("-c", "axpy.sprat", *flags)
            self.assertEqual("vfmadd" in self.execute("objdump", "-d", "axpy.o").stdout, fused)


class Debugging(Case):
    def test_side_files_go_where_cc_puts_them(self):
        (self.folder / "out").mkdir()
        self.write("part.c", "int part(void) { return 1; }\n")
        self.spratc("-c", "-g", "-gsplit-dwarf", "--coverage", "part.c", "-o", "out/piece.o")
        self.assertIn(b"\0out/piece.dwo\0", (self.folder / "out/piece.o").read_bytes())
        self.spratc("--coverage", "one.sprat", "out/piece.o", "-o", "out/one")
        self.assertEqual(self.output_of("out/one"), "14\n")
        made = " ".join(sorted(file.name for file in (self.folder / "out").iterdir()))
        self.assertEqual(made, "one one-one.gcda one-one.gcno piece.dwo piece.gcda piece.gcno piece.o")
        counts = self.execute(CLANG.parent / "llvm-cov", "gcov", "--stdout", "out/one-one.gcda").stdout
        self.assertRegex(counts, r" 1: +8: +streamFill")

    def test_static_is_refused_with_the_reason(self):
        self.assertIn("shared C library", self.spratc("-static", "one.sprat", status=1).stderr)

    def test_line_tables_name_the_sprat_file_for_host_code_and_kernels(self):
        for level in ("-O0", "-O2"):
            self.spratc("-g", level, "one.sprat")
            self.assertEqual(self.output_of("a.out"), "14\n")
            lines = self.execute("readelf", "--wide", "--debug-dump=decodedline", "a.out").stdout
            self.assertRegex(lines, r"one\.sprat +9 ")
            self.assertRegex(lines, r"one\.sprat +2 " if level == "-O0" else r"one\.sprat +[12] ")

    def test_the_address_sanitizer_sees_host_code(self):
        self.write("stray.sprat", SCALE + MAIN.replace("argc > 2", "((volatile char *)malloc(1))[argc]"))
        self.spratc("-g", "-fsanitize=address,undefined", "stray.sprat")
        self.assertIn("heap-buffer-overflow", self.execute(str(self.folder / "a.out"), status=1).stderr)


@unittest.skipUnless(shutil.which("nvcc"), "there is no CUDA toolkit")
class CudaToolkit(Case):
    def test_ptx_has_wide_accesses_and_no_fused_operations(self):
        self.write("axpy.sprat", "kernel map axpy(float a, in stream<float> x, inout stream<float> y) { y += a * x; }")
        ptx = self.execute(SPRATC, "--emit=ptx", "axpy.sprat").stdout
        self.assertRegex(ptx, r"ld\.global\S*\.v4")
        self.assertRegex(ptx, r"st\.global\S*\.v4")
        self.assertNotIn("fma.", ptx)

    def test_an_unknown_architecture_lists_the_known(self):
        done = self.execute(SPRATC, "--cuda-arch=sm_80,sm_99", "one.sprat", status=1)
        self.assertRegex(done.stderr, "'sm_99' is not one of .*sm_80")

    def test_a_cu_file_links_and_the_program_starts_anywhere(self):
        self.write("own.cu", '__global__ void k() {}\nextern "C" int own(int n) { if (!n) k<<<1, 1>>>(); return 5; }')
        self.write("two.sprat", SCALE + "int own(int);\n" + MAIN.replace(": 2", ": own(argc)"))
        self.execute(SPRATC, "--cuda-arch=sm_80", "two.sprat", "own.cu")
        self.assertEqual(self.output_of("a.out"), "35\n")


if __name__ == "__main__":
    unittest.main()

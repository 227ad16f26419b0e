"""Variants in other files and languages: their signatures, their links and their libraries."""

import re
import shutil
import unittest
from pathlib import Path

from test_spratc import CLANG, SPRATC, Case

DECLARED = """typedef struct { float by; } Factor;
kernel task scale(inout stream<float> s, Factor factor, long unused);
variant(cpu) scale = scale_loop;
"""
MAIN = """#include <stdio.h>
int main(void) {
    stream<float> s(3);
    streamFill(s, 2);
    scale(s, (Factor){4}, 0);
    printf("%g\\n", streamGet(s, 2));
}
"""
LOOP = """#include <sprat/variant.h>
typedef struct { float by; } Factor;
int scale_loop(const SpratContext *context, SpratArray s, Factor factor, long unused) {
    for (long i = 0; i < s.extent[0]; i++) ((float *)s.data)[i] *= factor.by;
    return 0;
}
"""
IN_CPP = LOOP.replace("int scale", 'extern "C" int scale')


class ForeignVariants(Case):
    def setUp(self):
        super().setUp()
        self.write("one.sprat", DECLARED + MAIN)

    def test_each_language_may_define_one(self):
        in_namespace = IN_CPP.replace("typedef struct { float by; } Factor;",
                                      "struct Factor { float by; }; namespace n {")
        for name, text in [("a.c", LOOP), ("a.cpp", IN_CPP.replace("unused)", "unused) noexcept")),
                           ("b $'é.cpp", in_namespace + "}")]:
            with self.subTest(name):
                self.write(name, text)
                self.assertEqual(self.spratc("--run", name, "one.sprat").stdout, "8\n")

    def test_a_wrong_signature_is_a_compile_error_that_shows_both_places(self):
        self.spratc("-c", "one.sprat")
        for name, text in [("a.c", LOOP), ("a.cpp", IN_CPP)]:
            self.write(name, text.replace("long unused", "int unused"))
            for words in (["one.sprat", name], ["-c", name, "one.o"]):
                with self.subTest(words):
                    self.assertRegex(self.spratc(*words, status=1).stderr,
                                     rf"(?s)one.sprat:3:\d+: error: conflicting types for 'scale_loop'.*{name}:3:")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a.c", "a.cpp", "one.o", "one.sprat"])

    def test_a_struct_of_another_size_is_a_compile_error(self):
        for name, text in [("a.c", LOOP), ("a.cpp", IN_CPP)]:
            self.write(name, text.replace("float by", "double by"))
            self.assertIn("takes a Factor of 4 bytes", self.spratc("one.sprat", name, status=1).stderr)

    def test_the_header_lets_another_compiler_check(self):
        self.spratc("-c", "--header=one.h", "one.sprat")
        text = LOOP.replace("typedef struct { float by; } Factor;", '#include "one.h"')
        for body, status in [(text, 0), (text.replace("long unused", "int unused"), 1)]:
            self.write("a.c", body)
            self.execute(CLANG, "-fsyntax-only", f"-I{Path(SPRATC).parents[1] / 'include'}", "a.c", status=status)

    def test_one_that_is_not_linked_is_named(self):
        self.assertIn("one.sprat:3: error: variant 'scale_loop' of kernel 'scale' is not linked",
                      self.spratc("one.sprat", status=1).stderr)
        self.write("a.cpp", LOOP)
        self.assertRegex(self.spratc("one.sprat", "a.cpp", status=1).stderr,
                         'one.sprat:3: error: .* must be extern "C"')

    def test_an_exception_is_an_error_at_the_call(self):
        self.write("a.cpp", "#include <stdexcept>\n" + IN_CPP.replace("return 0", 'throw std::domain_error("no luck")'))
        self.assertEqual(self.spratc("--run", "one.sprat", "a.cpp", status=1).stderr,
                         "one.sprat:8: error: scale: variant 'scale_loop' threw an exception: no luck\n")

    def test_one_that_exits_does_not_hang(self):
        self.write("a.c", "#include <stdlib.h>\n" + LOOP.replace("return 0", "exit(7)"))
        self.write("one.sprat", DECLARED + "#include <unistd.h>\n" + MAIN.replace("printf", "sleep(20), printf"))
        self.spratc("--run", "one.sprat", "a.c", status=7)

    def test_a_header_may_declare_it_to_several_files(self):
        self.write("task.h", DECLARED)
        self.write("one.sprat", '#include "task.h"\n' + MAIN)
        self.write("two.sprat", '#include "task.h"\n' + LOOP.replace("typedef struct { float by; } Factor;", ""))
        done = self.spratc("--run", "one.sprat", "two.sprat", SPRAT_REPORT="stderr")
        self.assertEqual((done.stdout, done.stderr.count("scale_loop")), ("8\n", 1))

    def test_a_library_gives_a_status(self):
        self.write("lib.sprat", DECLARED)
        self.write("a.c", LOOP.replace("return 0", "return unused"))
        self.spratc("-shared", "--header=lib.h", "lib.sprat", "a.c", "-o", "liblib.so")
        self.write("main.c", """#include "lib.h"
            #include <stdio.h>
            int main(void) {
                SpratStream s;
                spratAlloc(&s, SPRAT_FLOAT, 1, (long[]){3});
                for (long result = 0; result < 2; result++)
                    printf("%d\\n", (scale(s, (Factor){1}, result), spratSync()) == SPRAT_VARIANT_FAILED);
            }""")
        self.execute(CLANG, f"-I{Path(SPRATC).parents[1] / 'include'}", "main.c", "-L.", "-llib", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.output_of("a.out"), "0\n1\n")

    def test_cuda_variants_and_their_libraries_are_left_out_without_the_toolkit(self):
        self.write("one.sprat", DECLARED + "variant(cuda) scale = scale_cublas;\n" + MAIN)
        self.write("a.c", LOOP)
        self.write("b.cu", "#include <sprat/variant.h>\n#include <cublas_v2.h>\n")
        words = ["--run", "one.sprat", "a.c", "b.cu", "-lcublas"]
        done = self.spratc(*words)
        self.assertEqual((done.stdout, done.stderr), ("8\n", ""))
        done = self.execute(SPRATC, *words, CUDACXX="/absent/nvcc")
        self.assertEqual((done.stdout, done.stderr.count("built for the CPU alone")), ("8\n", 1))


@unittest.skipUnless(shutil.which("nvcc"), "there is no CUDA toolkit")
class CudaVariants(Case):
    def setUp(self):
        super().setUp()
        self.write("a.c", LOOP)
        self.write("one.sprat", DECLARED + "variant(cuda) scale = scale_cuda;\n" + MAIN)
        self.in_cuda = IN_CPP.replace("scale_loop", "scale_cuda")

    def build(self, *words, **more):
        return self.execute(SPRATC, "--cuda-arch=sm_80", "one.sprat", "a.c", *words, **more)

    def test_a_wrong_signature_is_a_compile_error(self):
        self.write("b.cu", self.in_cuda.replace("long unused", "double unused"))
        self.assertRegex(self.build("b.cu", status=1).stderr, r"one.sprat\(4\): error: .*scale_cuda")

    def test_their_libraries_are_loaded_only_when_called(self):
        many = ", ".join([*(f"long i{n}" for n in range(7)), *(f"double x{n}" for n in range(9))])
        total = " + ".join(f"{n + 1} * {name}" for n, name in enumerate(re.findall(r"[ix]\d", many)))
        self.write("fake.c", f"double cublasSum({many}) {{ return {total}; }}")
        self.execute(CLANG, "-shared", "-fPIC", "fake.c", "-Wl,-soname,libcublasFake.so", "-o", "libcublasFake.so")
        call = f'if (getenv("CALL")) printf("%g\\n", cublasSum({", ".join(map(str, range(1, 17)))}));'
        self.write("b.cu", self.in_cuda)
        self.write("one.sprat", f"{DECLARED}variant(cuda) scale = scale_cuda;\n#include <stdlib.h>\n"
                                f"double cublasSum({many});\n" + MAIN.replace("streamFill", call + "streamFill"))
        self.build("b.cu", "-L.", "-lcublasFake")
        self.assertEqual(self.output_of("a.out", CALL="1"), f"{sum(n * n for n in range(1, 17))}\n8\n")
        (self.folder / "libcublasFake.so").unlink()
        self.assertEqual(self.output_of("a.out"), "8\n")
        self.assertIn("cannot call cublasSum", self.execute("./a.out", status=1, CALL="1").stderr)


if __name__ == "__main__":
    unittest.main()

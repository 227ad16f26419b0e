"""Programs of great size: those over a limit are refused at their line, and long ones still compute what they say."""

import unittest

from test_spratc import Case


def each(pattern, count):
    return " ".join(pattern.replace("@", str(i + 1)).replace("^", str(i)) for i in range(count))


def kernel(body):
    return f"kernel map k(inout stream<int> s) {{ {body} }}"


def host(body):
    return f"int f(int s) {{ {body} return s; }}"


def macros(first, later, count):
    return "".join([f"#define M0{first}\n", *(f"#define M{i + 1}{later.replace('^', str(i))}\n" for i in range(count))])


class Limits(Case):
    def test_a_program_over_a_limit_is_refused_at_its_line(self):
        structs = "typedef struct { char x; } T0;"
        cases = (
            ("10000000 tokens", macros("", " M^ M^", 60), "M60"),
            ("10000000 tokens", "#define TWICE(x) x x\n", "TWICE(" * 60 + ";" + ")" * 60),
            ("10000000 tokens", macros("(x) x##x", "(x) M^(x##x)", 60), "int M60(a);"),
            ("50000 operators", "", host("s = " + "s + " * 50_000 + "1;")),
            ("50000 operators", "", host("s = " + "(int)" * 50_000 + "1;")),
            ("50000 operators", "", host("s = " + "s ? (int){1} : " * 15_000 + "1;")),
            ("50000 operators", "", host("s, " * 50_001 + "s;")),
            ("50000 operators", "", "int " + "*" * 50_001 + "p;"),
            ("10000 nested statements", "", host("if (s) { s++; } else " * 10_001 + ";")),
            ("10000 nested statements", "", host("for (;;) " * 10_001 + ";")),
            ("1000000 statements", macros(" ;", " M^ M^", 20), host("M20")),
            ("bracket nesting", "", host("s = " + "(" * 300 + "s" + ")" * 300 + ";")),
            ("1000 parameters", "", f"kernel map k({each('int a@,', 1000)} inout stream<int> s) {{}}"),
            ("6291456 bytes in all", "", kernel(each("char a@[1 << 20];", 7))),
            ("65536 members", structs + each("typedef struct { T^ a, b; } T@;", 19), kernel("T19 t;")),
            ("256 deep", structs + each("typedef struct { T^ a; } T@;", 300), kernel("T300 t;")),
        )
        for message, before, line in cases:
            with self.subTest(line[:40]):
                self.write("big.sprat", f"{before}\n{line}\n")
                done = self.spratc("-c", "-w", "-fno-caret-diagnostics", "big.sprat", status=1)
                self.assertRegex(done.stderr, rf"big.sprat:{before.count(chr(10)) + 2}:\d+: .*error: .*{message}")

    def test_long_lists_and_long_blocks_are_not_nesting(self):
        table = "int table[] = {" + "-1, " * 60_000 + "};"
        self.write("wide.sprat", table + host("if (s) { s++; } " * 11_000))
        self.spratc("--emit=ir", "wide.sprat")

    def test_a_long_kernel_is_optimised_less_and_computes_the_same(self):
        main = """int printf(const char *, ...);
            int main(void) {
                stream<int> s(9);
                for (int i = 0; i < 9; i++) streamSet(s, i, i);
                k(s), k(s);
                for (int i = 0; i < 9; i++) printf("%d ", streamGet(s, i));
            }"""
        for branches, remark in ((1500, "it is too long (line"), (3000, "it is too long to optimise at all")):
            with self.subTest(remark):
                padding = "if (s < 0) return; " * branches
                self.write("long.sprat", kernel(padding + "if (s > 6) return; s = 3 * s + 8 / s;") + main)
                self.assertIn(remark, self.spratc("--explain", "long.sprat").stdout)
                values = range(9)
                for _ in range(2):
                    values = [s if s > 6 else 3 * s + (s and 8 // s) for s in values]
                self.assertEqual([*map(int, self.output_of("a.out").split())], values)


if __name__ == "__main__":
    unittest.main()

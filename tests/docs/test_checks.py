"""Shows that the manual's checks notice each kind of fault. Usage: test_checks.py BUILD_FOLDER"""

import sys
import tempfile
import unittest
from pathlib import Path

from check_code import check_page
from check_text import broken_links, unexplained_diagnostics
from markdown import PageError


def block(language, code, *markers):
    return "".join(f"<!-- test: {marker} -->\n" for marker in markers) + f"```{language}\n{code}\n```\n\n"


class Checks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.page = Path(folder.name) / "page.md"

    def check(self, text):
        self.page.write_text(text, encoding="utf-8")
        return check_page(self.page, Path(sys.argv[1]).resolve())

    def test_faulty_pages_fail_at_their_block(self):
        unassigned = "kernel map k(out stream<int> s) {}"
        for text, message in [
            ("Text\n\n" + block("c", "kernel k(out stream<int> s) { s = 1; }"), "^3: error: (.|\n)*'reduce' or"),
            (block("c", unassigned), "status 1"),
            (block("c", unassigned, "warning something else"), "no warning says"),
            (block("c", "int i;", "error anything"), "status 0"),
            (block("c", "int i = j;", "error something else"), "no error says"),
            (block("c", "int i = j;", "file unused.sprat"), "undeclared"),
            (block("c", "i = 1;", "within\nvoid f(void) { @@ }\n"), "undeclared"),
            (block("c", "int i;", "within\n@@ @@\n"), "1 parts for 2"),
            (block("c", "int main(void) { return 4; }"), "status 4"),
            (block("c", "int i = j;", "file unused.h"), "undeclared"),
            (block("", "f(x);"), "looks like C"),
            (block("h", "int i;  // counts"), "looks like C"),
            ("Text\n\n    f(x);\n", "^3: error: the block looks like C"),
            (block("sh", "if true"), "status 2"),
            (block("python", "def f(:"), "SyntaxError"),
            (block("sh", "false\ntrue", "run"), "status 1"),
            ("<!-- test: shell exit 3 -->", "status 3"),
            (block("sh", "echo 12", "run") + block("", "1", "output"), "really:\n12"),
            (block("", "$ echo a; echo b\n...\na", "run"), "really"),
            (block("", "1", "output"), "nothing has been run"),
            (block("c", "int i;", "excerpt absent.c"), "not in"),
            (block("c", "int i;", "rnu"), "unknown marker 'rnu'"),
            (block("c", "int i;", "file examples/i.c"), "outside"),
            ("<!-- test: run -->\nText\n", "no block follows"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(PageError, message):
                self.check(text)

    def test_blocks_form_a_project(self):
        text = block("", "$ cat note\nfirst", "run") + block("", "first", "file note")
        text += block("", "second\nthird 3\nfourth", "file note") + block("sh", "cat note; echo $N", "run N=5")
        text += block("", "second\nthird ...\n...\n5", "output") + block("c", "not C", "skip it is a sketch")
        text += block("c", "int i;\n...\ni = 1;", "within\n@@\nvoid f(void) { @@ }\n")
        self.assertEqual(self.check(text), 3)

    def test_links(self):
        self.page.write_text(
            "# The `a` b, c\n# The a b c\n[1](#the-a-b-c) [2](page.md#the-a-b-c-1) [3](https://example.org/x#y)\n"
            "`s[0](x)`\n```\n# Hidden\n[4](x)\n```\n[5](#hidden) ![6](absent.png)\n"
        )
        self.assertEqual(
            [fault.removeprefix(str(self.page)) for fault in broken_links(self.page)],
            [":9: error: page.md has no heading #hidden", ":9: error: there is no absent.png"],
        )

    def test_diagnostics(self):
        definitions = "".join(f'SPRAT_DIAGNOSTIC({name}, Error, "")\n' for name in ("Good", "Absent", "Unfixed"))
        manual = "| Name | Cause | Fix |\n|---|---|---|\n| Good | a | b |\n| Unfixed | a \\| b | |\n| Stale | a | b |\n"
        manual += "\n| Weight | A kernel | A function |\n|---|---|---|\n| Over 9 | a | b |\n"
        named = [fault.split()[2] for fault in unexplained_diagnostics(definitions, manual)]
        self.assertEqual(named, ["Absent", "Unfixed", "Stale"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

"""sprat.load: compiling, the cache, and libraries that are already built."""

import ctypes
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import sprat
from support import finish, run, start

REAL_HOME = Path(os.environ["SPRAT_HOME"])


class Loading(unittest.TestCase):
    """Its spratc is a script, which logs each link and then runs whatever is in the file `then`."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="it's $5 #1 é "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.write("links", "")
        self.write("then", "")
        spratc = self.write(
            "home/bin/spratc",
            '#!/bin/sh\n"$REAL_HOME/bin/spratc" --no-cuda "$@" || exit\n'
            'case " $* " in *" -shared "*) echo >>"$SPRAT_HOME/../links"; . "$SPRAT_HOME/../then" ;; esac\n',
        )
        spratc.chmod(0o755)
        settings = {"SPRAT_HOME": self.folder / "home", "SPRAT_CACHE": self.folder / "cache", "REAL_HOME": REAL_HOME}
        patch = mock.patch.dict(os.environ, {name: str(path) for name, path in settings.items()})
        patch.start()
        self.addCleanup(patch.stop)
        self.write("a.sprat", '#include "sub folder/outer.h"\nint answer(void) { return ANSWER; }\n')
        self.write("sub folder/outer.h", '#include "inner.h"\n')
        self.define(1)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def define(self, answer):
        self.write("sub folder/inner.h", f"#ifndef ANSWER\n#define ANSWER {answer}\n#endif\n")

    def answer_and_links(self, *others, **options):
        return sprat.load("a.sprat", *others, **options).answer(), len(Path("links").read_text())

    def test_only_a_change_compiles_again(self):
        first = sprat.load("a.sprat")
        self.define(1)
        self.assertEqual(self.answer_and_links(), (1, 1))
        self.define(2)
        self.assertEqual(self.answer_and_links(), (2, 2))
        self.assertEqual(self.answer_and_links(flags="-D 'ANSWER=1 + 2'"), (3, 3))
        self.assertEqual(self.answer_and_links(), (2, 3))
        os.utime("home/bin/spratc", (1, 1))
        self.assertEqual(self.answer_and_links(), (2, 4))
        self.write("a.sprat", "int answer(void) { return 4; }")
        self.assertEqual(self.answer_and_links(), (4, 5))
        self.assertEqual(first.answer(), 1)

    def test_other_files_and_their_headers_count(self):
        self.write("a.sprat", "int other(void);\nint answer(void) { return other(); }")
        self.write("b.c", "#include <inner.h>\nint other(void) { return ANSWER; }")
        for answer, links in [(1, 1), (1, 1), (2, 2)]:
            self.define(answer)
            self.assertEqual(self.answer_and_links("b.c", flags=["-I", Path("sub folder")]), (answer, links))
        self.assertRaisesRegex(ValueError, "not a flag", sprat.load, "a.sprat", flags=["b.c"])
        self.assertRaisesRegex(ValueError, "'-o'", sprat.load, "a.sprat", flags="-o x")
        self.assertRaisesRegex(sprat.Error, "other", sprat.load, "a.sprat")

    def test_an_edit_during_the_compile_is_not_missed(self):
        self.write("then", "sed -i s/1/2/ 'sub folder/inner.h'")
        self.assertEqual(self.answer_and_links(), (1, 1))
        self.assertEqual(self.answer_and_links(), (2, 2))

    def test_processes_share_one_compile(self):
        processes = [start("print(sprat.load('a.sprat').answer())") for _ in range(3)]
        self.assertEqual([finish(process) for process in processes], [(0, "1\n")] * 3)
        self.assertEqual(self.answer_and_links(), (1, 1))

    def test_a_damaged_entry_is_built_again(self):
        sprat.load("a.sprat")
        for links, (pattern, content) in enumerate([("*.so", b"\x7fELF"), ("*.json", b"{"), ("*.json", b"[]")], 2):
            [file] = Path("cache").glob(f"*/*/{pattern}")
            file.unlink()
            file.write_bytes(content)
            self.assertEqual(self.answer_and_links(), (1, links))

    def test_entries_that_are_long_unused_go(self):
        sprat.load("a.sprat")
        [old] = Path("cache").glob("*/*")
        sprat.load("a.sprat", flags="-DB")
        self.assertTrue(old.exists())
        os.utime(old / "lock", (1, 1))
        sprat.load("a.sprat", flags="-DC")
        self.assertFalse(old.exists())

    def test_no_cache(self):
        for links, cache in enumerate([" OFF ", "a.sprat/not a folder"], 1):
            os.environ["SPRAT_CACHE"] = cache
            self.assertEqual(self.answer_and_links(), (1, links))
        self.assertEqual(sorted(os.listdir()), ["a.sprat", "home", "links", "sub folder", "then"])

    def test_the_compilers_words_are_passed_on(self):
        self.write("a.sprat", "\nkernel map f(in stream<int> x) { x = 1; }")
        self.assertRaisesRegex(sprat.CompileError, r"a.sprat:2:\d+: error: .*\n.*x = 1", sprat.load, "a.sprat")
        self.assertEqual([file.name for file in Path("cache").glob("*/*/*")], ["lock"])
        self.write("a.sprat", "#warning mind this\nint answer(void) { return 1; }")
        self.assertWarnsRegex(sprat.CompileWarning, "mind this", sprat.load, "a.sprat")
        self.assertRaisesRegex(FileNotFoundError, "absent.sprat", sprat.load, "absent.sprat")

    def test_a_built_library_needs_no_compiler_and_may_be_replaced(self):
        for answer in (1, 2):
            sprat.load("a.sprat", flags=f"-DANSWER={answer}")
            [built] = Path("cache").glob("*/*/*.so")
            built.rename("built.so")
            with mock.patch.dict(os.environ, SPRAT_HOME="nowhere"):
                self.assertEqual(sprat.load("built.so").answer(), answer)
                self.assertRaisesRegex(sprat.CompileError, "nowhere, which has no bin/spratc", sprat.load, "a.sprat")
        script = "sprat.load('built.so'); print(sprat.zeros(2)[0])"
        self.assertEqual(run(script, SPRAT_HOME="nowhere"), (0, "0.0\n"))

    def test_other_files_are_refused(self):
        whole = (REAL_HOME / "lib/libsprat.so").read_bytes()
        ctypes.CDLL("libm.so.6")
        maths = next(word for word in Path("/proc/self/maps").read_text().split() if "/libm.so" in word)
        for i, (content, message) in enumerate(
            [
                (b"", "neither"),
                (b"int f(void);", "neither"),
                (whole[:20], "cut short"),
                (whole[: len(whole) // 2], "cut short"),
            ]
        ):
            Path(f"{i}.so").write_bytes(content)
            self.assertRaisesRegex(sprat.LoadError, message, sprat.load, f"{i}.so")
        self.assertRaisesRegex(sprat.LoadError, "not built by", sprat.load, maths)


if __name__ == "__main__":
    unittest.main()

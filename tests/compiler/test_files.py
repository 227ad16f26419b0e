"""spratc's way with files: odd paths, odd encodings, and what it leaves when it fails or is stopped."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from test_spratc import DECLARATION, MAIN, SCALE, SPRATC, Case

ODD = "-a \"b\" 'c' $(touch ran) `touch ran` $x, #é"

# Stands in for nvcc: it leaves a temporary file and a child, says so, and never ends.
STALLING_NVCC = """#!/bin/sh
[ "$1" = --list-gpu-code ] && exec printf 'sm_75\\nsm_90\\n'
touch "$TMPDIR/tmpxft"
trap '' INT TERM HUP
sleep 600 &
echo $$ $! > started.new && mv started.new started
wait
"""


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


def state_of(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "gone"


class FilesCase(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "tmp").mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.folder / "tmp")}

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def start(self, *words, **options):
        return subprocess.Popen([SPRATC, *words], cwd=self.folder, env=self.environment, text=True, **options)

    def assert_fails_and_changes_nothing(self, words, message, **options):
        before = self.contents()
        with self.start("--no-cuda", *words, stderr=subprocess.PIPE, **options) as compiler:
            self.assertIn(message, compiler.stderr.read())
        self.assertEqual(compiler.returncode, 1)
        self.assertEqual(self.contents(), before)


class Outputs(FilesCase):
    def test_no_output_replaces_an_input(self):
        self.write("table.inc", "int table;")
        self.write("a.sprat", '#include "table.inc"\nint main(void) {}')
        self.write("b.c", '#include "table.inc"\nint main(void) {}')
        self.write("libempty.a", "!<arch>\n")
        (self.folder / "soft").symlink_to("table.inc")
        (self.folder / "a.out").symlink_to("a.sprat")
        os.link(self.folder / "table.inc", self.folder / "hard")
        for words in (
            "a.sprat",
            "a.sprat -o table.inc",
            "--emit=ir a.sprat -o soft",
            "-c b.c -o hard",
            "-c a.sprat -MD -MF a.sprat",
            "-c b.c -MMD -MF soft",
            "b.c -L. -lempty -o libempty.a",
        ):
            with self.subTest(words):
                self.assert_fails_and_changes_nothing(words.split(), "would overwrite the input")
        self.assert_fails_and_changes_nothing(["-c", "b.c", "-MD", "-MF", "b.o"], "two outputs would both be 'b.o'")

    def test_a_failure_keeps_the_older_outputs(self):
        self.write("program", "older")
        self.write("program.d", "older")
        self.write("wrong.c", "int main(void) { return x; }")
        self.write("unlinked.c", "int absent(void); int main(void) { return absent(); }")
        for words, message in (("wrong.c", "undeclared"), ("-c wrong.c", "undeclared"), ("unlinked.c", "absent")):
            with self.subTest(words):
                self.assert_fails_and_changes_nothing([*words.split(), "-MD", "-o", "program"], message)

    def test_no_room_is_an_error(self):
        def allow_small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.write("text", "older")
        words = ["--emit=cpp", "-MMD", "one.sprat", "-o"]
        self.assert_fails_and_changes_nothing([*words, "text"], "File too large", preexec_fn=allow_small_files)
        self.assert_fails_and_changes_nothing(["--emit=cpp", "one.sprat", "-o", "/dev/full"], "No space left")

    def test_an_output_is_replaced_whole_through_its_link(self):
        self.write("text", "older")
        (self.folder / "link").symlink_to("text")
        with (self.folder / "text").open() as reader:
            self.spratc("--emit=ir", "one.sprat", "-o", "link")
            self.assertEqual(reader.read(), "older")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual((self.folder / "text").read_text(), self.spratc("--emit=ir", "one.sprat").stdout)

    def test_a_closed_pipe_ends_it_quietly(self):
        before = self.contents()
        reading, writing = os.pipe()
        os.close(reading)
        with self.start("--no-cuda", "--explain", "one.sprat", stdout=writing, stderr=subprocess.PIPE) as compiler:
            os.close(writing)
            self.assertEqual(compiler.stderr.read(), "")
        self.assertEqual(compiler.returncode, -signal.SIGPIPE)
        self.assertEqual(self.contents(), before)


class Interruptions(FilesCase):
    def setUp(self):
        super().setUp()
        self.write("nvcc", STALLING_NVCC)
        (self.folder / "nvcc").chmod(0o755)
        self.environment["CUDACXX"] = str(self.folder / "nvcc")
        self.write("a.out", "older")

    def stall(self, ignored=None):
        def set_signals():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

        compiler = self.start("one.sprat", "-MD", preexec_fn=set_signals)
        self.addCleanup(compiler.wait)
        self.addCleanup(compiler.kill)
        started = self.folder / "started"
        wait_until(started.exists)
        children = started.read_text().split()
        started.unlink()
        return compiler, children

    def test_a_signal_leaves_no_file_and_no_process(self):
        before = self.contents()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                compiler, children = self.stall()
                compiler.send_signal(number)
                self.assertEqual(compiler.wait(), -number)
                self.assertEqual([state_of(child) for child in children], ["gone", "gone"])
                self.assertEqual(self.contents(), before)

    def test_children_pause_with_it_and_do_not_outlive_a_kill(self):
        compiler, children = self.stall()
        compiler.send_signal(signal.SIGTSTP)
        wait_until(lambda: all(state_of(process) == "T" for process in [compiler.pid, *children]))
        compiler.send_signal(signal.SIGCONT)
        wait_until(lambda: all(state_of(child) != "T" for child in children))
        compiler.kill()
        wait_until(lambda: all(state_of(child) in ("gone", "Z") for child in children))
        self.assertEqual((self.folder / "a.out").read_text(), "older")

    def test_nohup_is_respected(self):
        compiler, _ = self.stall(ignored=signal.SIGHUP)
        compiler.send_signal(signal.SIGHUP)
        compiler.terminate()
        self.assertEqual(compiler.wait(), -signal.SIGTERM)


class Paths(FilesCase):
    """The compiler, TMPDIR, the working folder and every file have odd names."""

    def setUp(self):
        super().setUp()
        self.folder = self.folder / ODD
        home, built = self.folder / "home", Path(SPRATC).parents[1]
        (home / "bin").mkdir(parents=True)
        self.compiler = shutil.copy(SPRATC, home / "bin")
        for part in ("include", "lib"):
            (home / part).symlink_to(built / part)
        for part in ("tmp", ODD):
            (self.folder / part).mkdir()
        self.write(f"{ODD}/scale.h", DECLARATION)

    def build(self, *words, **more):
        done = self.execute(self.compiler, "-g", "-I", ODD, *words, TMPDIR=str(self.folder / "tmp"), **more)
        self.assertEqual([*self.folder.parent.rglob("ran"), *(self.folder / "tmp").iterdir()], [])
        return done

    def test_run_names_the_file_in_its_errors(self):
        self.write(f"{ODD}.sprat", '#include "scale.h"\n' + SCALE + MAIN.replace("s, 2", "s, 3"))
        self.assertIn(f"{ODD}.sprat:11: error", self.build("--no-cuda", "--run", f"{ODD}.sprat", status=1).stderr)

    @unittest.skipUnless(shutil.which("make"), "there is no make")
    def test_make_reads_the_dependency_file(self):
        self.write(f"{ODD}.sprat", '#include "scale.h"\n')
        self.build("-c", "-MMD", f"{ODD}.sprat")
        self.write("Makefile", "%.o:\n\ttrue\n")
        question = ["make", "--question", "-f", "Makefile", "-f", f"./{ODD}.d", "--", f"{ODD}.o"]
        self.execute(*question)
        os.utime(self.folder / ODD / "scale.h", (time.time() + 10, time.time() + 10))
        self.execute(*question, status=1)

    @unittest.skipUnless(shutil.which("nvcc"), "there is no CUDA toolkit")
    def test_nvcc_takes_none_of_it_for_a_command(self):
        header = self.folder.parent / "a $b #é.h"
        header.write_text("#include <sprat/abi.h>\n")
        self.write(f"{ODD}/own.h", f'#include "{header}"\n')
        self.write(f"{ODD}.cu", '#include "own.h"\nextern "C" int own() { return sizeof TEXT; }')
        self.write(f"{ODD}.sprat", SCALE + "int own(void);\n" + MAIN.replace(": 2", ": own()"))
        self.build("--cuda-arch=sm_80", '-DTEXT="$x, `y`"', "-MMD", f"{ODD}.sprat", f"{ODD}.cu", "-o", "-x y")
        self.assertEqual(self.output_of("-x y"), "56\n")
        self.assertIn(r"/a\ $$b\ \#é.h", (self.folder / "-x y.d").read_text())


class Encodings(FilesCase):
    def test_crlf_and_a_byte_order_mark_change_nothing(self):
        def compile_as(encoding, newline, body, status):
            header = "#define TWICE(x) \\\n    (2 * (x))\n"
            (self.folder / "a.h").write_text(header, encoding=encoding, newline=newline)
            source = f'kernel map k(inout stream<int> s) {{ {body}\n#include "a.h"\n s = TWICE(s); {body} }}\n'
            (self.folder / "a.sprat").write_text(source, encoding=encoding, newline=newline)
            done = self.spratc("--emit=cpp", "-g", "a.sprat", status=status)
            return done.stdout, done.stderr

        for body, status in (("", 0), ("s = absent;", 1)):
            clean = compile_as("utf-8", "\n", body, status)
            self.assertEqual(compile_as("utf-8-sig", "\r\n", body, status), clean)
        self.assertIn("a.sprat:1:41: error", clean[1])

    def test_utf16_is_named(self):
        self.write("includes.sprat", '#include "wide.sprat"\n')
        for encoding, source in (("utf-16", "wide"), ("utf-16-le", "wide"), ("utf-16-be", "includes")):
            with self.subTest(encoding):
                (self.folder / "wide.sprat").write_text(SCALE, encoding=encoding)
                message = self.spratc("-c", f"{source}.sprat", status=1).stderr
                self.assertRegex(message, "wide.sprat.*UTF-16.*save it as UTF-8")
                self.assertEqual(message.count("error:"), 1)


if __name__ == "__main__":
    unittest.main()

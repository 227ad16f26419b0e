"""A program built with -fsanitize= hears of its own faults, and of none in the runtime, which is not instrumented."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SPRATC = Path(sys.argv.pop(1)).resolve()
OUTPUT = f"{8 * (2**20 + 1)}" + f" {10 * sum(range(300))}" * 3 + "\n"
SIMULATED = {"SPRAT_PROFILE": str(HERE.parent / "language/eager-gpu.toml")}


class SanitizedProgram:
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        flags = ["--no-cuda", "-g", f"-fsanitize={cls.sanitizers}"]
        subprocess.run([SPRATC, *flags, HERE / "threads.sprat", "-o", cls.folder / "threads"], check=True)

    def start(self, *arguments, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
        usual = {"SPRAT_THREADS": "4", "SPRAT_CACHE": str(self.folder), "TSAN_OPTIONS": "atexit_sleep_ms=0"}
        return subprocess.run(["./threads", *arguments], cwd=self.folder, env=inherited | usual | settings,
                              capture_output=True, text=True, timeout=300, check=False)

    def check_clean(self, done):
        self.assertNotIn("Sanitizer", done.stderr)
        self.assertEqual((done.returncode, done.stdout), (0, OUTPUT), done.stderr)

    def test_a_sound_program_is_clean(self):
        reported = {"SPRAT_REPORT": "run.json", "SPRAT_TRACE": "trace.json"}
        for settings in [{}, reported, {"SPRAT_POLICY": "cpu"}, SIMULATED, SIMULATED | {"SPRAT_POLICY": "gpu"}]:
            with self.subTest(settings):
                self.check_clean(self.start(**settings))

    def test_threads_that_end_when_idle_are_no_leak(self):
        self.check_clean(self.start("idle"))


class Thread(SanitizedProgram, unittest.TestCase):
    sanitizers = "thread"

    def test_races_of_the_program_are_reported(self):
        for place in ["counter", "buffer"]:  # the second is with the runtime's copy into it
            with self.subTest(place):
                errors = self.start(place).stderr
                self.assertEqual(errors.count("WARNING: ThreadSanitizer: data race"), 1, errors)
                self.assertIn(f"Location is global '{place}'", errors)


class Address(SanitizedProgram, unittest.TestCase):
    sanitizers = "address,undefined"

    def test_a_leak_of_the_program_is_reported(self):
        errors = self.start("leak").stderr
        self.assertGreater(errors.count("leak of"), 0, errors)
        self.assertEqual(errors.count("leak of"), errors.count("in strdup"), errors)


if __name__ == "__main__":
    unittest.main()

"""The fuzzer notices what it is there to notice, and reaches what it is meant to reach."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from random import Random

import control_flow
from elements import UNSIGNED
from kernels import Kernel, Parameter, Subscript, index
from machines import MACHINES
from programs import FAMILIES, HERE, QUICK, program_text, write_program
from sequences import Sequence
from twin_text import either

SPRATC = os.environ.get("SPRATC", str(HERE.parents[1] / "build/bin/spratc"))
EAGER_GPU = HERE.parent / "language/eager-gpu.toml"


def repeated_shift(name, fault):
    """Only the kernel adds `fault`."""
    old, new = Parameter("old", "gather", UNSIGNED, rules=("wrap",)), Parameter("new", "out", UNSIGNED)
    kernel = Kernel(f"{name}_kernel", 1, [old, new], f"new = {old.read([Subscript('1')])} + {either(fault, '0')};")
    sequence = Sequence(Random(0), name, 1, most_repeats=40)
    field = sequence.parameter(UNSIGNED).name
    sequence.lines.append(f"for (long step = 0; step < repeats; step++) {sequence.call(kernel, [field, field])}")
    return sequence


def execute(*command, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
    environment = inherited | {"SPRAT_CACHE": "off"} | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)


class Fuzzer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.program, source = cls.folder / "planted", cls.folder / "planted.sprat"
        sequences = [repeated_shift("sound", "0"), repeated_shift("faulty", f"({index(0)} == 130)")]
        source.write_text(program_text(sequences, 1, QUICK), encoding="utf-8")
        built = execute(SPRATC, "--no-cuda", "-w", "-O0", f"-I{HERE}", source, "-o", cls.program)
        assert built.returncode == 0, built.stderr

    def test_a_wrong_element_is_named_and_its_trial_runs_alone(self):
        whole = execute(self.program, "faulty")
        self.assertEqual(whole.returncode, 1)
        found = re.match(
            r"stream 0, element (\[\d+\])+ is \w+, but plain C gives \w+\n"
            r"in sequence faulty, trial (\d+), with \d+ repeats on the domain \((\d+)\)\n",
            whole.stderr,
        )
        self.assertTrue(found, whole.stderr)
        self.assertGreater(int(found[3]), 130)
        self.assertEqual(execute(self.program, "faulty", found[2]).stderr, whole.stderr)

    def test_the_simulated_machine_switches_both_ways(self):
        report, profile = self.folder / "report.json", EAGER_GPU
        done = execute(self.program, "sound", SPRAT_POLICY="aed", SPRAT_PROFILE=str(profile), SPRAT_REPORT=str(report))
        self.assertEqual(done.returncode, 0, done.stderr)
        switches = json.loads(report.read_text(encoding="utf-8"))["switches"]
        self.assertEqual({switch["to"] for switch in switches}, {"cpu", "gpu0"})

    def test_reports_tell_whether_calls_ran_in_pieces(self):
        def report_under(settings):
            report = self.folder / "report.json"
            done = execute(self.program, "sound", **settings, SPRAT_REPORT=str(report))
            self.assertEqual(done.returncode, 0, done.stderr)
            return json.loads(report.read_text(encoding="utf-8"))

        undivided = report_under({"SPRAT_POLICY": "cpu"})
        for machine in MACHINES:
            with self.subTest(machine.name):
                machine.write_profile(self.folder)
                self.assertTrue(machine.ran_in_pieces(report_under(machine.settings(self.folder)), undivided))
        # Whole calls on each processor in turn are neither splits nor chunks.
        taking_turns = report_under({"SPRAT_POLICY": "aed", "SPRAT_PROFILE": str(EAGER_GPU)})
        self.assertEqual([machine for machine in MACHINES if machine.ran_in_pieces(taking_turns, undivided)], [])

    def test_a_seed_gives_one_program(self):
        texts = []
        for salt in ("1", "2"):
            folder = self.folder / salt
            for chosen in (["--count=12"], ["--count=6", "--family=irregular"]):
                execute(HERE / "fuzz.py", "--write-only", *chosen, f"--folder={folder}", PYTHONHASHSEED=salt)
            texts.append([path.read_bytes() for path in sorted(folder.glob("*.sprat"))])
        self.assertEqual(len(texts[0]), 18)
        self.assertEqual(texts[0], texts[1])

    def test_random_control_flow_is_vectorised(self):
        source = write_program(self.folder, FAMILIES.index(control_flow), QUICK)
        explained = execute(SPRATC, "-w", "--explain", "--emit=ir", source).stdout
        self.assertIn("cpu: vectorised", explained)
        self.assertNotIn("not vectorised", explained)


if __name__ == "__main__":
    unittest.main()

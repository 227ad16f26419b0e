"""Follows the tutorial's page, then checks the programs that it built against answers found in other ways.

Usage: test_tutorial.py BUILD_FOLDER
"""

import math
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from check_code import Project
from markdown import ROOT

COURSE = ROOT / "examples/tutorial"
SIMULATED_GPU = {"SPRAT_PROFILE": str(ROOT / "profiles/simulated-workstation.toml"), "SPRAT_POLICY": "gpu"}


def picture(rows, columns, is_set):
    return "".join("".join("-#"[is_set(row, column)] for column in range(columns)) + "\n" for row in range(rows))


def range_with_drag(degrees):
    place, velocity = 0j, 30 * complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    while place.imag >= 0:
        velocity -= (0.02 * abs(velocity) * velocity + 9.81j) * 0.001
        place += velocity * 0.001
    return place.real


def plate_temperature(row, column, gaps):
    """The discrete Laplace equation's own solution, by separating the variables."""
    total = 0
    for mode in range(1, gaps):
        angle = math.pi * mode / gaps
        decay = math.acosh(2 - math.cos(angle))
        weight = 2 / gaps * sum(100 * math.sin(angle * j) for j in range(1, gaps))
        total += weight * math.sin(angle * column) * math.sinh(decay * (gaps - row)) / math.sinh(decay * gaps)
    return total


class Tutorial(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.project = Project(COURSE / "README.md", Path(sys.argv[1]).resolve(), Path(folder.name))
        cls.project.check()

    def output(self, lesson, *arguments):
        command = [self.project.folder / f"build/lesson{lesson}", *arguments]
        on_cpu, on_gpu = (
            subprocess.check_output(command, env=self.project.variables | settings, text=True)
            for settings in ({"SPRAT_POLICY": "cpu"}, SIMULATED_GPU)
        )
        self.assertEqual(on_cpu, on_gpu)
        return on_cpu

    def assert_numbers(self, text, expected, within):
        found = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
        self.assertEqual(len(found), len(expected), text)
        for number, answer in zip(found, expected):
            self.assertAlmostEqual(number, answer, delta=within, msg=text)

    def test_each_program_has_its_section_and_its_test(self):
        for program in COURSE.glob("*.sprat"):
            self.assertIn(program.name, self.project.commands)
            self.assertTrue(hasattr(self, "test_" + program.stem.replace("-", "_")), program)

    def test_01_map(self):
        self.assert_numbers(self.output(1), [x for speed in (1, 2.5, 10, 30) for x in (speed, 40 * speed**2)], 0)

    def test_02_position(self):
        def stays(row, column):
            z, c = 0, complex(-2 + 2.5 * column / 47, -1 + row / 4)
            return all(abs(z := z * z + c) <= 2 for _ in range(50))

        self.assertEqual(self.output(2), picture(9, 48, stays))

    def test_03_reduce(self):
        x = 2.0
        for _ in range(100):  # The peak is where tan x = -x.
            x = math.pi - math.atan(x)
        self.assert_numbers(self.output(3), [0, math.pi, x * math.sin(x)], 1e-9)

    def test_04_stencil(self):
        """A glider moves one cell down and one to the right in four generations."""
        cells = {((row + 6) % 5, (column + 6) % 8) for row, column in [(0, 1), (1, 2), (2, 0), (2, 1), (2, 2)]}
        self.assertEqual(self.output(4), picture(5, 8, lambda *cell: cell in cells))

    def test_05_views(self):
        expected = [x for row in range(0, 33, 8) for x in (row, plate_temperature(row, 16, 32))]
        self.assert_numbers(self.output(5), expected, 6e-4)

    def test_06_lookup(self):
        chances = [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]]

        def chance(day, weather):
            return sum(chance(day - 1, past) * chances[past][weather] for past in range(3)) if day else weather == 0

        expected = [x for day in (1, 2, 3) for x in (day, *(chance(day, weather) for weather in range(3)))]
        self.assert_numbers(self.output(6), expected, 1e-9)

    def test_07_structs(self):
        best = max(range(90), key=range_with_drag)
        self.assert_numbers(self.output(7), [best, range_with_drag(best)], 0.006)

    def test_08_placement(self):
        """The ripple is an eigenvector of the step."""
        factor = 1 - 0.2 * 8 * math.sin(math.pi / 50) ** 2
        self.assert_numbers(self.output(8, "50", "100"), [0.25 * factor**200], 1e-13)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

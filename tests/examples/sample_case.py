"""Runs the samples in a scratch folder, out of reach of the user's own settings and profile."""

import json
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    summary: dict  # the lines of standard output, by their first word
    report: dict
    stderr: str

    def route(self):
        return ["cpu", *(switch["to"] for switch in self.report["switches"])]

    def opened(self):
        return [device["name"] for device in self.report["devices"] if device["name"] != "cpu" and device["opened"]]

    def calls(self, device):
        return sum(kernel["calls"].get(device, 0) for kernel in self.report["kernels"])


class SampleCase(unittest.TestCase):
    options = None  # set by run.py

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, command, profile="", stderr=subprocess.PIPE, launcher=(), **settings):
        """Runs a command such as "lu --size 9". Each keyword, such as policy="cpu", sets a SPRAT_ variable."""
        (self.folder / "sprat.toml").write_text(profile)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
        environment |= {f"SPRAT_{name.upper()}": value for name, value in {"cache": "off", **settings}.items()}
        program, *arguments = command.split()
        return subprocess.run([*launcher, self.options.bin.resolve() / program, *arguments], cwd=self.folder,
                              env=environment, stdout=subprocess.PIPE, stderr=stderr, errors="replace", timeout=300,
                              check=False)

    def succeed(self, command, profile="", **settings):
        done = self.start(command, profile, report="report.json", **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        summary = dict(line.split(" ", 1) for line in done.stdout.splitlines())
        return Run(summary, json.loads((self.folder / "report.json").read_text()), done.stderr)

    def refuse(self, command, *expected, status=1):
        """Requires a message with these parts, and no result."""
        done = self.start(command)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        for part in expected:
            self.assertIn(part, done.stderr)

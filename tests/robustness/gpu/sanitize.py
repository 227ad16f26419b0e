#!/usr/bin/env python3
"""Runs a GPU bundle's programs under compute-sanitizer. It is the bundle's `run compute-sanitizer`.

Each program runs under memcheck, with and without fusion. One that makes a pass of sweeps, which alone uses shared
memory, also runs under racecheck and synccheck.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LANGUAGE = Path(__file__).resolve().parents[2] / "language"
sys.path.insert(0, str(LANGUAGE))

from expectations import MismatchError, Program  # noqa: E402
from run import check_gpu_was_used, execute  # noqa: E402

PLANTED = {"memcheck": "Invalid __global__ write", "racecheck": "Race reported", "synccheck": "Barrier error"}
CLEAN = re.compile(r"(ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)")
LEFT_OUT = {
    "streams/fork": "it never ends under the tool",
    "streams/main-thread-exits": "it never ends under the tool",
    "streams/no-memory": "the tool counts a refused allocation as an error",
}
SAMPLES = ["fluid --size 131 --steps 2", "lu --size 203"]


@dataclass
class Subject:
    name: str
    command: list[str]
    program: Program | None = None  # what is expected of it, if that is more than success


def under(tool, command, settings, folder):
    """The tool's log, and then the program's status, output and errors."""
    log = folder / "sanitizer.log"
    options = [f"--tool={tool}", f"--log-file={log}", "--require-cuda-init=no", "--print-limit=3"]
    outcome = execute(["compute-sanitizer", *options, *command], settings, folder)
    return log.read_text(errors="replace") if log.exists() else "", *outcome


def finds_planted_fault(tool, planted):
    with tempfile.TemporaryDirectory() as folder:
        log, _, _, stderr = under(tool, [str(planted), tool], {}, Path(folder))
    found = PLANTED[tool] in log and not CLEAN.search(log)
    print(f"{tool} finds its planted fault" if found else f"FAIL {tool} misses its planted fault:\n{log}{stderr}")
    return found


def check(subject, tool, fusion):
    """Returns whether the GPU ran a pass."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        settings = {"SPRAT_POLICY": "gpu", "SPRAT_FUSION": fusion, "SPRAT_REPORT": str(report)}
        log, status, stdout, stderr = under(tool, subject.command, settings, Path(folder))
        if not CLEAN.search(log):
            raise MismatchError(log[:3000] or stderr)
        if subject.program:
            subject.program.check_run(status, stderr)
            subject.program.check_output(stdout.splitlines(), stdout.splitlines())
            check_gpu_was_used(subject.program, report)
        elif status != 0:
            raise MismatchError(f"status {status}: {stderr}")
        fusions = json.loads(report.read_text())["fusions"] if report.exists() else []
        return any(entry["outcome"] == "sweeps" and entry["device"] == "gpu0" for entry in fusions)


def try_tools(subject, tools):
    """Runs with one tool and SPRAT_FUSION after another. Returns whether all passed, and whether there was a pass."""
    swept = False
    for tool, fusion in tools:
        start = time.monotonic()
        try:
            swept |= check(subject, tool, fusion)
        except MismatchError as failure:
            print(f"FAIL {subject.name}: {tool}, SPRAT_FUSION={fusion}: {failure}", flush=True)
            return False, swept
        print(f"ok   {subject.name}: {tool}, SPRAT_FUSION={fusion}, {time.monotonic() - start:.0f} s", flush=True)
    return True, swept


def examine(subject):
    passed, swept = try_tools(subject, [("memcheck", "always"), ("memcheck", "off")])
    if passed and swept:
        passed, _ = try_tools(subject, [("synccheck", "always"), ("racecheck", "always")])
    return passed, swept


def find_subjects(options):
    """The longest come first."""
    programs = [Program(path) for path in sorted(LANGUAGE.glob("*/*.sprat"))]
    programs.sort(key=lambda program: not program.name.startswith("random/"))
    subjects = [Subject(name, [str(options.bin / name), *words]) for name, *words in map(str.split, SAMPLES)]
    subjects += [
        Subject(program.name, [str(options.prebuilt / program.name)], program)
        for program in programs
        if "compile-error" not in program.stated and program.path.parent.name != "parts"
    ]
    for name, reason in LEFT_OUT.items():
        print(f"skip {name}: {reason}")
    return [subject for subject in subjects if subject.name not in LEFT_OUT and re.search(options.only, subject.name)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=os.path.abspath, required=True, help="holds fluid, lu and planted")
    parser.add_argument("--prebuilt", type=os.path.abspath, required=True, help="holds the language tests' programs")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the programs whose names match")
    options = parser.parse_args()
    options.bin, options.prebuilt = Path(options.bin), Path(options.prebuilt)
    if not shutil.which("compute-sanitizer"):
        sys.exit("error: compute-sanitizer, which comes with the CUDA toolkit, is not on the PATH")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(lambda tool: finds_planted_fault(tool, options.bin / "planted"), PLANTED))
        results = list(pool.map(examine, find_subjects(options))) if all(found) else []
    passed, swept = sum(result[0] for result in results), sum(result[1] for result in results)
    print(f"{passed} passed, {len(results) - passed} failed; {swept} made passes of sweeps")
    return 0 if passed == len(results) > 0 and (swept or options.only) else 1


if __name__ == "__main__":
    sys.exit(main())

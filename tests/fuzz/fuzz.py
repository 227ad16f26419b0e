#!/usr/bin/env python3
"""Checks that random kernels and call sequences give the same bits as plain C loops, however they are run.

Each seed makes one program, which runs several sequences on many shapes and views. Programs that fail are kept.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from machines import MACHINES, QUICK_MACHINES, REAL_MACHINES, Machine, Report
from programs import NAMED_FAMILIES, QUICK, THOROUGH, write_program

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/language"))

import run as language_tests  # noqa: E402
from expectations import Program  # noqa: E402


def natural(text: str) -> int:
    if not 0 <= int(text) < 2**30:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 2^30")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=natural, default=0, help="of the first program (default: 0)")
    parser.add_argument("--count", type=natural, default=60, help="programs, with consecutive seeds (default: 60)")
    parser.add_argument("--family", choices=NAMED_FAMILIES, help="of every program (default: by the seed)")
    parser.add_argument("--quick", action="store_true", help="fewer trials, and one fusion setting for each placement")
    parser.add_argument("--pieces-only", action="store_true", help="only one thread, splits and small GPUs")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/fuzz", help="where programs are written")
    parser.add_argument("--write-only", action="store_true", help="leave the programs there and run nothing")
    parser.add_argument("--jobs", type=natural, default=min(os.cpu_count() or 1, 8), help="programs tried at once")
    parser.add_argument("--spratc", type=Path, default=ROOT / "build/bin/spratc")
    parser.add_argument("--flags", default="", help="for the compiler (default: --no-cuda, except with --gpu)")
    parser.add_argument("--gpu", action="store_true", help="compare this machine's GPU with its CPU")
    parser.add_argument("--allow-whole", action="store_true", help="pass even if some machine ran no call in pieces")
    language_tests.add_options_for_elsewhere(parser)
    options = parser.parse_args()
    if not options.count or not options.jobs:
        parser.error("--count and --jobs must be at least 1")
    options.flags = options.flags or ("" if options.gpu else "--no-cuda")
    options.folder = options.folder.resolve()
    options.build_only = options.prebuilt = None
    return options


def try_program(path: Path, machines: list[Machine], options: argparse.Namespace) -> tuple[str | None, list[Machine]]:
    """Returns why it fails, if it does, and the machines on which some call really ran in pieces."""
    usual = language_tests.configurations(options.gpu, every_fusion=not options.quick)
    usual = [*usual[: 1 if options.pieces_only else None], *language_tests.elsewhere(options)]
    chosen = [*usual, *(machine.settings(options.folder) for machine in machines)]
    reports: list[Report] = []
    reason = language_tests.attempt(
        Program(path), options, chosen, lambda report: reports.append(json.loads(report.read_bytes()))
    )
    if reason:
        return reason, []
    return None, [m for m, report in zip(machines, reports[-len(machines) :]) if m.ran_in_pieces(report, reports[0])]


def failure_text(path: Path, seed: int, reason: str, options: argparse.Namespace) -> str:
    names = ("quick", "gpu", "pieces-only", "ranks", "thorough")
    switches = [f"--{name}" for name in names if getattr(options, name.replace("-", "_"))]
    switches += [f"--opencl={options.opencl}"] if options.opencl else []
    switches += [f"--family={options.family}"] if options.family else []
    again = [sys.argv[0], f"--seed={seed}", "--count=1", f"--spratc={options.spratc}", f"--flags={options.flags}"]
    alone = [str(options.spratc), "-w", *shlex.split(options.flags), "--run", str(path), "--", "SEQUENCE", "TRIAL"]
    return (
        f"FAIL {path}: {reason.rstrip()}\n"
        f"Again: {shlex.join(again + switches)}\n"
        f"One trial, with the variables above: {shlex.join(alone)}\n"
    )


def main() -> int:
    options = parse_options()
    if not options.write_only and (lack := language_tests.lacks_for(options)):
        print(f"skipped: this machine has no {lack}")
        return language_tests.SKIPPED
    seeds = range(options.seed, options.seed + options.count)
    effort, family = QUICK if options.quick else THOROUGH, NAMED_FAMILIES.get(options.family)
    paths = [write_program(options.folder, seed, effort, family) for seed in seeds]
    if options.write_only:
        return 0
    machines = REAL_MACHINES if options.gpu else QUICK_MACHINES if options.quick else MACHINES
    for machine in machines:
        machine.write_profile(options.folder)
    failed = 0
    in_pieces: Counter[Machine] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda path: try_program(path, machines, options), paths)
        for path, seed, (reason, divided_on) in zip(paths, seeds, outcomes):
            in_pieces.update(divided_on)
            if reason:
                failed += 1
                print(failure_text(path, seed, reason, options), flush=True)
            else:
                path.unlink()
    print(f"{len(paths) - failed} passed, {failed} failed")
    print("Programs with calls in pieces:", ", ".join(f"{in_pieces[m]} on {m.name}" for m in machines))
    untested = [machine.name for machine in machines if not in_pieces[machine] and not options.allow_whole]
    if untested and not failed:
        print(f"FAIL: no report shows a call in pieces on {', '.join(untested)}")
    return 1 if failed or untested else 0


if __name__ == "__main__":
    sys.exit(main())

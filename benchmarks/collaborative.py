#!/usr/bin/env python3
"""Times the collaborative examples under each policy, with the objective `time`, and prints Markdown tables.

Each row's --repeat is chosen so that its timed part takes about --seconds on the CPU. The figure for `auto` is its
third run from a new cache. It fails if a run does, or if a row's checksums differ.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

FIXED = ("cpu", "gpu", "split")
POLICIES = (*FIXED, "auto")
AUTO_RUNS = 3
PATIENCE = 10  # a run is stopped at this many times the CPU's seconds, and this many more


@dataclass(frozen=True)
class Case:
    size: int
    dimensions: int
    repeats_per_second: int  # a first guess, for 16 cores


CASES = {
    "bezier": Case(3072, 2, 300),
    "canny": Case(6144, 2, 40),
    "histogram": Case(12288, 2, 200),
    "pad": Case(6000, 2, 60),
    "compact": Case(48_000_000, 1, 200),
    "transpose": Case(8000, 2, 25),
    "ransac": Case(1_000_000, 1, 40),
    "tasks": Case(1_000_000, 1, 30),
    "bfs": Case(8_000_000, 1, 7),
    "sssp": Case(2_000_000, 1, 5),
}


class RunError(Exception):
    """A program failed."""


@dataclass
class Run:
    """One that was stopped has no figures."""

    timed: float = math.inf
    whole: float = math.inf
    checksum: str | None = None
    calls: dict[str, int] = field(default_factory=dict)
    switches: int = 0
    simulated: bool = False


@dataclass
class Row:
    name: str
    size: int
    repeat: int
    runs: dict[str, Run] = field(default_factory=dict)


def run_once(folder: Path, row: Row, policy: str, scratch: Path, limit: float | None = None) -> Run:
    command = [str(folder / "collaborative"), row.name, f"--size={row.size}", f"--repeat={row.repeat}", "--no-check"]
    settings = {"SPRAT_POLICY": policy, "SPRAT_OBJECTIVE": "time", "SPRAT_CACHE": str(scratch / "cache"),
                "SPRAT_REPORT": str(scratch / "report.json")}
    try:
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return Run()
    if done.returncode != 0:
        raise RunError(f"under {policy}, status {done.returncode}: {done.stderr.strip()}")
    sys.stderr.write(done.stderr)
    lines = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    report = json.loads((scratch / "report.json").read_text())
    devices = [device["name"] for device in report["devices"]]
    calls = {device: sum(kernel["calls"].get(device, 0) for kernel in report["kernels"]) for device in devices}
    return Run(float(lines["seconds"]), report["seconds"], lines["checksum"], calls, report["switch_count"],
               report["simulated"])


def settle_repeat(folder: Path, row: Row, seconds: float, scratch: Path) -> Run:
    """Returns the CPU's run at the repeat that it leaves in the row."""
    cpu = run_once(folder, row, "cpu", scratch)
    for _ in range(2):
        better = max(1, round(row.repeat * seconds / cpu.timed))
        if 0.6 < cpu.timed / seconds < 1.4 or better == row.repeat:
            break
        row.repeat = better
        cpu = run_once(folder, row, "cpu", scratch)
    return cpu


def measure(folder: Path, name: str, seconds: float, scale: float) -> Row:
    case = CASES[name]
    size = max(2, round(case.size * scale ** (1 / case.dimensions)))
    row = Row(name, size, max(1, round(case.repeats_per_second * seconds)))
    with tempfile.TemporaryDirectory() as scratch:
        cpu = row.runs["cpu"] = settle_repeat(folder, row, seconds, Path(scratch))
        for policy in ("gpu", "split", *["auto"] * AUTO_RUNS):
            cache = Path(scratch, policy)
            cache.mkdir(exist_ok=True)
            run = row.runs[policy] = run_once(folder, row, policy, cache, PATIENCE * (cpu.timed + 1))
            if run.checksum not in (cpu.checksum, None):
                raise RunError(f"the checksum is {run.checksum} under {policy}, but {cpu.checksum} under cpu")
    return row


def print_table(title: str, heads: list[str], lines: list[list[str]]) -> None:
    print(f"{title}\n\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for line in lines:
        print(f"| {' | '.join(line)} |")
    print()


def time_cells(seconds: dict[str, float]) -> list[str]:
    cells = [f"{seconds[policy]:.3f}" if math.isfinite(seconds[policy]) else "stopped" for policy in POLICIES]
    return [*cells, f"{seconds['auto'] / min(seconds[policy] for policy in FIXED):.2f}"]


def print_tables(rows: list[Row]) -> None:
    if rows[0].runs["cpu"].simulated:
        print("The machine is simulated: so are the whole runs' seconds, and the timed part is the simulator's own.\n")
    heads = [*(f"`{policy}`" for policy in POLICIES), "`auto` / best"]
    print_table("Seconds of the timed part:", ["Example", "`--size`", "`--repeat`", *heads],
                [[f"`{row.name}`", f"{row.size:,}", str(row.repeat),
                  *time_cells({policy: run.timed for policy, run in row.runs.items()})] for row in rows])
    print_table("Seconds of the whole run, from the report, with opening and closing the GPU:", ["Example", *heads],
                [[f"`{row.name}`", *time_cells({policy: run.whole for policy, run in row.runs.items()})]
                 for row in rows])
    devices = list(rows[0].runs["cpu"].calls)
    autos = {row.name: row.runs["auto"] for row in rows}
    print_table("Calls under `auto`:", ["Example", *(f"On `{device}`" for device in devices), "Switches"],
                [[f"`{name}`", *(f"{run.calls[device]:,}" for device in devices), str(run.switches)]
                 for name, run in autos.items() if run.calls])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds collaborative")
    parser.add_argument("--seconds", type=float, default=1.0, help="of each timed part on the CPU (1)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the elements of each input (1)")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)} (default: all)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CASES]:
        parser.error(f"no example named {', '.join(unknown)}")
    if not (0 < options.seconds < math.inf and 0 < options.scale < math.inf):
        parser.error("--seconds and --scale must be above 0")
    if not (options.bin / "collaborative").is_file():
        parser.error(f"there is no 'collaborative' in {options.bin}; build it with scripts/build collaborative")

    names = options.names or list(CASES)
    rows = []
    for name in names:
        try:
            rows.append(measure(options.bin.resolve(), name, options.seconds, options.scale))
            print(name, *(f"{policy} {run.timed:.3f}" for policy, run in rows[-1].runs.items()), file=sys.stderr)
        except RunError as error:
            print(f"{name}: error: {error}", file=sys.stderr)
    if rows:
        print_tables(rows)
    return 0 if len(rows) == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())

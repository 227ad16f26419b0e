#!/usr/bin/env python3
"""Times blocked LU beside cuSOLVER and Eigen, and small tasks beside StarPU, and prints a Markdown table.

The peers are built here, for this machine. A comparison whose peer does not build or run is left out, with the reason.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers/tasks"
REPEATS = "6"
Figures = dict[str, float]
Row = tuple[str, Figures, str, Figures]


def output_of(command: list[str | Path], **settings: str) -> str:
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=True).stdout


def figures_of(command: list[str | Path], **settings: str) -> Figures:
    output = output_of(command, SPRAT_CACHE="off", SPRAT_OBJECTIVE="time", **settings)
    lines = (line.split() for line in output.splitlines())
    return {words[0]: float(words[1]) for words in lines if words[0] in ("seconds", "residual")}


def fastest(runs: Iterable[Figures]) -> Figures:
    return min(runs, key=lambda run: run["seconds"])


def blocked_lu(folder: Path, order: str, widths: list[str], policy: str, peer: str, theirs: Figures) -> Iterator[Row]:
    for width in widths:
        ours = figures_of([folder / "lu", "--size", order, "--block", width, "--repeat", REPEATS], SPRAT_POLICY=policy)
        yield f"LU of order {order} under `{policy}`, blocks of {width}", ours, peer, theirs


def on_gpu(folder: Path, peer: Path) -> Iterator[Row]:
    output_of(["nvcc", "-O2", PEERS / "lu_cusolver.cu", "-lcusolver", "-o", peer])
    theirs = figures_of([peer, "8192", REPEATS])
    yield from blocked_lu(folder, "8192", ["256", "512", "1024"], "gpu", "cuSOLVER", theirs)
    yield from blocked_lu(folder, "8192", ["512"], "heft", "cuSOLVER", theirs)


def on_cpu(folder: Path, peer: Path) -> Iterator[Row]:
    output_of(["g++", "-O3", "-march=native", "-DNDEBUG", "-fopenmp", PEERS / "lu_eigen.cpp", "-o", peer])
    cores = len(os.sched_getaffinity(0))
    teams = {str(max(1, cores // part)) for part in (1, 2, 4)}
    theirs = fastest(figures_of([peer, "4096", REPEATS], OMP_NUM_THREADS=team, OMP_PROC_BIND="true") for team in teams)
    yield from blocked_lu(folder, "4096", ["128", "256"], "cpu", "Eigen", theirs)


def small_tasks(folder: Path, peer: Path) -> Iterator[Row]:
    """Each takes its best of several runs, the first of which calibrate StarPU's model."""
    flags = output_of(["pkg-config", "--cflags", "--libs", "starpu-1.3"]).split()
    output_of(["gcc", "-O2", PEERS / "small_tasks.c", *flags, "-o", peer])

    def best(program: Path, kind: str, **settings: str) -> Figures:
        settings |= {"STARPU_SCHED": "dmda", "STARPU_HOME": str(peer.parent)}
        return fastest(figures_of([program, "100000", kind], **settings) for _ in range(int(REPEATS)))

    for kind in ("dependent", "independent"):
        theirs = fastest(best(peer, kind, **workers) for workers in ({}, {"STARPU_NCPU": "1"}))
        for policy in ("auto", "heft"):
            ours = best(folder / "sprat-small-tasks", kind, SPRAT_POLICY=policy)
            yield f"One of 100,000 {kind} tasks under `{policy}`", ours, "StarPU", theirs


COMPARISONS: dict[str, Callable[[Path, Path], Iterator[Row]]] = {"gpu": on_gpu, "cpu": on_cpu, "small": small_tasks}


def cell(figures: Figures) -> str:
    seconds = figures["seconds"]
    time = f"{1e3 * seconds:.3g} ms" if seconds >= 1e-3 else f"{1e6 * seconds:.2g} us"
    return time + (f", residual {figures['residual']:.1e}" if "residual" in figures else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds lu and sprat-small-tasks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(COMPARISONS)} (default: all)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in COMPARISONS]:
        parser.error(f"no comparison named {', '.join(unknown)}")
    print("| | SPRAT | Peer | | Speed |\n|---|--:|---|--:|--:|")
    status = 0
    for name in options.names or COMPARISONS:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for title, ours, peer, theirs in COMPARISONS[name](options.bin.resolve(), Path(scratch, "peer")):
                    speed = theirs["seconds"] / ours["seconds"]
                    print(f"| {title} | {cell(ours)} | {peer} | {cell(theirs)} | {speed:.2f} |", flush=True)
            except (OSError, subprocess.CalledProcessError) as error:
                print(f"{name}: left out: {error} {getattr(error, 'stderr', '')}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

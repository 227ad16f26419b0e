#!/usr/bin/env python3
"""Times a stencil on several ranks against hand-written MPI, measures messages, and projects to 1,024 ranks."""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers/mpi"
SETTINGS = {"SPRAT_POLICY": "cpu", "SPRAT_THREADS": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
LINKS = {"shared memory": "self,vader", "TCP on loopback": "self,tcp"}
SWEEPS, ROUNDS, LARGE_MESSAGE = 20, 5, 4 << 20
PROJECTED_SIDE, SWEEPS_A_REDUCTION = 32768, 8


@dataclass
class Link:
    latency: float
    seconds_a_byte: float

    def seconds(self, size: float) -> float:
        return self.latency + size * self.seconds_a_byte


def launch(ranks: int, program: Path, *arguments: int, link: str = "shared memory") -> list[str]:
    command = ["mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1", "--mca", "btl", LINKS[link],
               "--mca", "btl_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "0", "-n", str(ranks)]
    command += [str(word) for word in (program, *arguments)]
    return subprocess.check_output(command, env=os.environ | SETTINGS, text=True).split()


def build(name: str, folder: Path) -> Path:
    flags = ["-O3", "-march=native", "-ffp-contract=off", "-lm"]
    subprocess.run(["mpicc", PEERS / f"{name}.c", "-o", folder / name, *flags], check=True)
    return folder / name


def race(programs: list[Path], ranks: int, side: int, runs: int) -> list[float]:
    """The best seconds a sweep of each, which take turns."""
    sweeps = SWEEPS * max(1, (4096 // side) ** 2)
    replies = [[launch(ranks, program, side, sweeps, ROUNDS) for program in programs] for _ in range(runs)]
    if len({digest for run in replies for _, digest in run}) != 1:
        raise SystemExit(f"the answers differ on {ranks} ranks at {side}: {replies}")
    return [min(float(seconds) for seconds, _ in column) for column in zip(*replies)]


def measure_links(messages: Path) -> dict[str, Link]:
    print("\n| Link | Latency | Bandwidth |\n|---|--:|--:|")
    links = {}
    for name in LINKS:
        small, large = map(float, launch(2, messages, link=name))
        links[name] = Link(small, (large - small) / LARGE_MESSAGE)
        print(f"| {name} | {1e6 * small:.2g} us | {1e-9 / links[name].seconds_a_byte:.2g} GB/s |")
    return links


def projected_seconds(ranks: int, cell_seconds: float, call_seconds: float, link: Link) -> float:
    """Of one sweep, with no credit for overlap. A reduction brings every rank four bytes for each tile of 4,096."""
    cells = PROJECTED_SIDE**2
    reduction = math.log2(ranks) * link.latency + 4 * cells / 4096 * link.seconds_a_byte
    halos = 2 * link.seconds(4 * PROJECTED_SIDE)
    return cells / ranks * cell_seconds + call_seconds + halos + reduction / SWEEPS_A_REDUCTION


def project(cell_seconds: float, call_seconds: float, links: dict[str, Link]) -> None:
    print(f"\nProjected, from {1e9 * cell_seconds:.2g} ns a cell and {1e6 * call_seconds:.2g} us a call:\n")
    print("| Ranks | " + " | ".join(f"As {name}" for name in links) + " |\n|--:|" + "--:|" * len(links))
    for ranks in (16, 64, 256, 1024):
        ideal = PROJECTED_SIDE**2 / ranks * cell_seconds
        times = [projected_seconds(ranks, cell_seconds, call_seconds, link) for link in links.values()]
        print(f"| {ranks:,} | " + " | ".join(f"{1e3 * time:.3g} ms, {ideal / time:.0%}" for time in times) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of sprat-ranks")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--sides", type=int, nargs="+", default=[2048, 8192], help="the last one feeds the projection")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    ours = options.bin.resolve() / "sprat-ranks"
    with tempfile.TemporaryDirectory() as folder:
        peer = build("jacobi", Path(folder))
        print("| Grid | Ranks | SPRAT | Hand-written MPI | Speed ratio |\n|--:|--:|--:|--:|--:|")
        for side in options.sides:
            for ranks in options.ranks:
                own, theirs = race([ours, peer], ranks, side, options.runs)
                print(f"| {side} | {ranks} | {1e3 * own:.3g} ms | {1e3 * theirs:.3g} ms | {theirs / own:.2f} |")
        call_seconds = float(launch(ranks, ours, 4 * ranks, 1000, ROUNDS)[0])
        project(own * ranks / side**2, call_seconds, measure_links(build("messages", Path(folder))))


if __name__ == "__main__":
    main()

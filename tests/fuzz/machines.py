"""Configurations under which calls run in pieces, and the evidence in a report that they did."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

Report = dict[str, Any]

PROFILE = """# Every figure is made up.
version = 1

[gpu]
open_seconds = 2e-5
link_bytes_per_second = 55e9

[simulation]
noise = {noise}

[simulation.cpu]
element_seconds = 1e-8

[simulation.gpu]
count = {gpus}
open_seconds = 1e-5
close_seconds = 1e-5
element_seconds = {element_seconds}
memory_bytes = {memory_bytes}
"""


class Machine(NamedTuple):
    name: str
    policy: str
    fusion: str
    threads: int = 1
    gpus: int = 1  # 0 stands for this machine's own
    gpu_speed: float = 1  # against the CPU's
    noise: float = 0
    memory_bytes: float = 8e9

    def settings(self, folder: Path) -> dict[str, str]:
        settings = {"SPRAT_POLICY": self.policy, "SPRAT_FUSION": self.fusion}
        if not self.gpus:
            return settings
        return settings | {"SPRAT_THREADS": str(self.threads), "SPRAT_PROFILE": str(folder / f"{self.name}.toml")}

    def write_profile(self, folder: Path) -> None:
        if self.gpus:
            text = PROFILE.format(element_seconds=1e-8 / self.gpu_speed, **self._asdict())
            (folder / f"{self.name}.toml").write_text(text, encoding="utf-8")

    def ran_in_pieces(self, report: Report, undivided: Report) -> bool:
        """`undivided` is the same program's report from one processor."""
        if self.policy != "split":
            return any("in chunks" in note for note in report["notes"])
        # A split call counts on each processor, so the counts add up to more than there were calls.
        whole: Counter[str] = Counter()  # sorts of different types share a name
        for kernel in undivided["kernels"]:
            whole[kernel["name"]] += sum(kernel["calls"].values())
        counts = ((list(kernel["calls"].values()), whole[kernel["name"]]) for kernel in report["kernels"])
        return any(sum(map(bool, calls)) > max(self.gpus, 1) and sum(calls) > total for calls, total in counts)


QUICK_MACHINES = [
    Machine("noisy-trio", "split", "always", gpus=2, gpu_speed=3, noise=0.5),
    Machine("small-gpu", "gpu", "always", gpu_speed=100, memory_bytes=2e5),
]
MACHINES = [
    *QUICK_MACHINES,
    Machine("even-pair", "split", "off", threads=3),
    Machine("even-trio", "split", "auto", gpus=2),
    Machine("noisy-pair", "split", "off", gpu_speed=0.2, noise=0.5),
    Machine("tiny-gpu", "gpu", "off", gpu_speed=100, memory_bytes=3e4),
    Machine("small-trio", "split", "always", gpus=2, gpu_speed=10, noise=0.2, memory_bytes=3e5),
]
REAL_MACHINES = [Machine("real", "split", "always", gpus=0)]

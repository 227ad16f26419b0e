#!/usr/bin/env python3
"""Times kernels on one NVIDIA GPU through OpenCL and through CUDA, as a Markdown table."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path

RUNS = 2
# A title, what sprat-benchmarks is asked, and SPRAT_FUSION.
ROWS = [
    ("saxpy, 2^28 floats", ["saxpy", 1 << 28, 10], "off"),
    ("Jacobi sweep, 8192 x 8192", ["jacobi", 8192, 48], "off"),
    ("The same, where CUDA may join sweeps", ["jacobi", 8192, 48], "auto"),
]


def seconds_a_call(folder: Path, request: list[object], settings: dict[str, str]) -> tuple[float, str]:
    environment = os.environ | {"SPRAT_POLICY": "gpu", "SPRAT_OBJECTIVE": "time"} | settings
    command = [str(word) for word in (folder / "sprat-benchmarks", *request, 0.2)]
    seconds, answer = subprocess.check_output(command, env=environment, text=True).split()
    return float(seconds) / float(command[3]), answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of sprat-benchmarks")
    folder = parser.parse_args().bin.resolve()
    print("| Kernel | OpenCL | CUDA | Speed ratio |\n|---|--:|--:|--:|")
    for title, request, fusion in ROWS:
        runs = [[seconds_a_call(folder, request, {"SPRAT_FUSION": fusion, "SPRAT_OPENCL": opencl})
                 for opencl in ("nvidia", "off")] for _ in range(RUNS)]
        if len({answer for run in runs for _, answer in run}) != 1:
            raise SystemExit(f"{title}: the answers differ: {runs}")
        opencl, cuda = (min(column)[0] for column in zip(*runs))
        print(f"| {title} | {1e3 * opencl:.3g} ms | {1e3 * cuda:.3g} ms | {cuda / opencl:.2f} |", flush=True)


if __name__ == "__main__":
    main()

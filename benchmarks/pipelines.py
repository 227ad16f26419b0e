#!/usr/bin/env python3
"""Times pipelines against their serial loops, and Mandelbrot's rows in batches, as Markdown tables."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

RUNS = 3


def stages(folder: Path) -> None:
    print("| Three stages | Serial | Pipeline | Speed |\n|---|--:|--:|--:|")
    for items, turns in ((1_000_000, 0), (5000, 10_000), (1000, 50_000), (200, 500_000)):
        command = [str(folder / "sprat-stages"), str(items), str(turns)]
        runs = [[float(word) for word in subprocess.check_output(command).split()] for _ in range(RUNS)]
        serial, overlapped = (min(times) for times in zip(*runs))
        print(f"| {turns:,} turns | {1e6 * serial:.3g} us | {1e6 * overlapped:.3g} us | {serial / overlapped:.2f} |")


def frames(folder: Path, policy: str) -> None:
    print("\n| Frames of 32 MB | Serial | Pipeline | Speed |\n|---|--:|--:|--:|")
    settings = os.environ | {"SPRAT_POLICY": policy, "SPRAT_OBJECTIVE": "time"}
    for turns in (1, 2000, 8000):
        command = [str(folder / "sprat-frames"), "60", "8000000", str(turns)]
        runs = [[float(word) for word in subprocess.check_output(command, env=settings).split()] for _ in range(RUNS)]
        serial, overlapped = (min(times) for times in zip(*runs))
        print(f"| {turns:,} turns | {1e3 * serial:.3g} ms | {1e3 * overlapped:.3g} ms | {serial / overlapped:.2f} |")


def rows_in_batches(folder: Path, policy: str, batch: int) -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as report:
        settings = {"SPRAT_POLICY": policy, "SPRAT_OBJECTIVE": "time", "SPRAT_REPORT": report.name}
        command = [str(folder / "mandelbrot"), "--size", "2000", "--turns", "20000", "--batch", str(batch)]
        subprocess.run(command, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)
        (pipeline,) = json.load(report)["pipelines"]
    stage = pipeline["stages"][1]
    return {"rate": pipeline["items"] / pipeline["seconds"], "median": pipeline["median_latency"],
            "worst": pipeline["worst_latency"], "merged": stage["batched_calls"] / max(stage["launches"], 1) or 1}


def batches(folder: Path, policy: str) -> None:
    print("\n| `batch` | Calls a launch | Rows a second | Median latency | Worst |\n|--:|--:|--:|--:|--:|")
    for batch in (1, 4, 10, 30, 100):
        best = max((rows_in_batches(folder, policy, batch) for _ in range(RUNS)), key=lambda run: run["rate"])
        print(f"| {batch} | {best['merged']:.1f} | {best['rate']:,.0f} | {1e3 * best['median']:.2g} ms | "
              f"{1e3 * best['worst']:.2g} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the built programs")
    parser.add_argument("--policy", default="gpu", help="for the frames and Mandelbrot (gpu)")
    options = parser.parse_args()
    stages(options.bin.resolve())
    frames(options.bin.resolve(), options.policy)
    batches(options.bin.resolve(), options.policy)


if __name__ == "__main__":
    main()

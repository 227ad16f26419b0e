#!/usr/bin/env python3
"""Times one map whole, split, during its upload and in chunks, and prints a Markdown table in milliseconds.

It needs a GPU, and fails if the results of a row differ.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path


def ways(elements: int) -> dict[str, tuple[str, dict[str, str]]]:
    """For each column, whether the input is made anew for each call, and the settings."""
    gpu = {"SPRAT_POLICY": "gpu"}
    return {
        "CPU": ("kept", {"SPRAT_POLICY": "cpu"}),
        "GPU": ("kept", gpu),
        "Split": ("kept", {"SPRAT_POLICY": "split"}),
        "GPU, input from the host": ("fresh", gpu),
        "GPU, in chunks": ("kept", gpu | {"SPRAT_GPU_MEMORY": str(2 * elements)}),  # a quarter of the two streams
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds sprat-pieces")
    parser.add_argument("--elements", type=int, default=1 << 28, help="floats in each stream (2^28)")
    parser.add_argument("--turns", type=int, nargs="+", default=[0, 100, 1000], help="of its loop, for each row")
    options = parser.parse_args()
    columns = ways(options.elements)
    print(f"| Turns | {' | '.join(columns)} |\n|{'--:|' * (len(columns) + 1)}")
    for turns in options.turns:
        results = []
        for name, (mode, settings) in columns.items():
            command = [str(options.bin / "sprat-pieces"), str(options.elements), str(turns), mode]
            done = subprocess.run(command, env=os.environ | settings | {"SPRAT_CACHE": "off"}, stdout=subprocess.PIPE)
            if done.returncode != 0:
                sys.exit(f"error: '{name}' ended with status {done.returncode}")
            results.append(done.stdout.split())
        if len({checksum for _, checksum in results}) > 1:
            sys.exit(f"error: with {turns} turns the results differ")
        print(f"| {turns} | {' | '.join(f'{1e3 * float(seconds):.4g}' for seconds, _ in results)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())

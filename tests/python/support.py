"""What the tests of the Python package share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import sprat

HERE = Path(__file__).resolve().parent
QUICK = ["--no-cuda", "--no-fusion"]
SIMULATED = {"SPRAT_PROFILE": str(HERE.parents[1] / "profiles/simulated-workstation.toml")}


def cases():
    return sprat.load(HERE / "cases.sprat", flags=QUICK)


def relaxed(p, source):
    """One sweep of heat.sprat's relax, with its order of operations."""
    wide = np.pad(p, 1, mode="edge")
    return np.float32(0.25) * (wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:] - source)


def start(code, **environment):
    """A new interpreter, in which this module's names are defined."""
    script = f"import sys; sys.path.insert(0, {str(HERE)!r})\nfrom support import *\n{textwrap.dedent(code)}"
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    """Its exit status, and all that it printed."""
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    return process.returncode, output


def run(code, **environment):
    return finish(start(code, **environment))

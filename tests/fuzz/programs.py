"""Turns a seed into a language test that checks itself."""

from __future__ import annotations

import shutil
from pathlib import Path
from random import Random
from types import ModuleType
from typing import NamedTuple

import chains
import control_flow
import irregular
import loops
import sweeps
from kernels import BLEND
from sequences import Sequence

HERE = Path(__file__).resolve().parent

# Seeds take these in turn, unless a family is named.
FAMILIES = [chains, sweeps, loops, chains, sweeps, control_flow]
NAMED_FAMILIES = {family.__name__: family for family in [*FAMILIES, irregular]}


class Effort(NamedTuple):
    """For each sequence. A trial's elements times its repeats stay under `most_work`."""

    trials: int
    large_trials: int
    most_work: int


QUICK = Effort(trials=40, large_trials=1, most_work=800_000)
THOROUGH = Effort(trials=150, large_trials=3, most_work=5_000_000)

MAIN = """int main(int argc, char **argv) {{
    const Sequence *const sequences[] = {{{sequences}, NULL}};
    return run_sequences(sequences, (Effort){{{seed}, {effort}}}, argc, argv);
}}
// flags: -w
// output: {trials} trials agree with plain C
// same-bits
"""


def program_text(sequences: list[Sequence], seed: int, effort: Effort) -> str:
    elements = dict.fromkeys(element for sequence in sequences for element in sequence.elements())
    kernels = {name: kernel for sequence in sequences for name, kernel in sequence.kernels.items()}
    main = MAIN.format(
        sequences=", ".join(f"&about_{sequence.name}" for sequence in sequences),
        seed=seed,
        effort=", ".join(map(str, effort)),
        trials=effort.trials * len(sequences),
    )
    parts = [
        f'// Random kernels and calls give the bits that plain C gives. From seed {seed}.\n#include "trials.h"\n',
        "\n".join([*(element.definition() for element in elements), BLEND, ""]),
        *(kernel.text() for kernel in kernels.values()),
        *(sequence.text() for sequence in sequences),
    ]
    return "\n".join([*parts, main])


def write_program(folder: Path, seed: int, effort: Effort, family: ModuleType | None = None) -> Path:
    """The headers that it includes go beside it."""
    family = family or FAMILIES[seed % len(FAMILIES)]
    folder.mkdir(parents=True, exist_ok=True)
    for header in HERE.glob("*.h"):
        if not (folder / header.name).exists() or (folder / header.name).read_bytes() != header.read_bytes():
            shutil.copy(header, folder)
    path = folder / f"{family.__name__}-{seed}.sprat"
    path.write_text(program_text(family.draw_sequences(Random(seed)), seed, effort), encoding="utf-8")
    return path

#!/usr/bin/env python3
"""Compiles language tests and runs each under several placements. expectations.py says how one is written."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from expectations import MismatchError, Program
from launchers import MPI_SETTINGS, POCL, POCL_SETTINGS, has_mpi, has_pocl, mpirun

HERE = Path(__file__).resolve().parent
SKIPPED = 77  # CTest's SKIP_RETURN_CODE
Settings = dict[str, str]
RANKS = "RANKS"  # among the settings: how many to start
SHARED_OUT = [{"SPRAT_POLICY": "split"}, {"SPRAT_POLICY": "heft"}, {"SPRAT_POLICY": "gpu", "SPRAT_GPU_MEMORY": "200K"}]


def execute(command: list[str], settings: Settings, folder: Path) -> tuple[int, str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
    if RANKS in settings:
        command, settings = [*mpirun(settings[RANKS]), *command], MPI_SETTINGS | settings
    if settings.get("SPRAT_OPENCL") == POCL:
        inherited = POCL_SETTINGS | inherited
    try:
        done = subprocess.run(
            command,
            env=inherited | {"XDG_CONFIG_HOME": str(folder), "SPRAT_CACHE": "off"} | settings,
            cwd=folder,
            timeout=300,
            check=False,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MismatchError(str(error)) from error
    return done.returncode, done.stdout, done.stderr


def older_instruction_sets() -> list[str]:
    flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    return [name for name, newer in (("x86-64", "avx2"), ("avx2", "avx512vl")) if newer in flags]


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()


def placements(real_gpu: bool) -> list[tuple[Settings, list[str]]]:
    """Each with the values of SPRAT_FUSION that it usually gets. The others must print what the first prints."""
    one_thread = {"SPRAT_POLICY": "cpu", "SPRAT_THREADS": "1"}
    if real_gpu:
        shared = ((one, ["auto"]) for one in SHARED_OUT)
        return [(one_thread, ["off"]), ({"SPRAT_POLICY": "gpu"}, ["always", "off"]), *shared]
    simulated = {"SPRAT_PROFILE": str(HERE / "eager-gpu.toml")}
    return [
        (one_thread, ["off"]),
        ({"SPRAT_POLICY": "cpu", "SPRAT_THREADS": "3"}, ["always"]),
        ({}, ["auto"]),
        *(({"SPRAT_POLICY": "cpu", "SPRAT_CPU": name}, ["always"]) for name in older_instruction_sets()),
        (simulated | {"SPRAT_POLICY": "gpu"}, ["always"]),
        (simulated | {"SPRAT_POLICY": "aed"}, ["always"]),
        (simulated | {"SPRAT_POLICY": "auto"}, ["auto"]),
        *(({"SPRAT_PROFILE": str(HERE / "even-trio.toml")} | one, ["auto"]) for one in SHARED_OUT),
    ]


def configurations(real_gpu: bool, every_fusion: bool) -> list[Settings]:
    return [
        placement | {"SPRAT_FUSION": fusion}
        for placement, usual in placements(real_gpu)
        for fusion in (["off", "always", "auto"] if every_fusion else usual)
    ]


def elsewhere(options: argparse.Namespace) -> list[Settings]:
    """The configurations on OpenCL and on several ranks that the options ask for."""
    chosen = []
    if options.opencl:
        ways = [{"SPRAT_POLICY": "gpu", "SPRAT_FUSION": "always"}, *(SHARED_OUT if options.thorough else [])]
        chosen += [{"SPRAT_OPENCL": options.opencl} | one for one in ways]
    if options.ranks:
        trio = {"SPRAT_PROFILE": str(HERE / "even-trio.toml")}
        chosen += [{RANKS: "2", "SPRAT_POLICY": "split"} | trio, {RANKS: "3"}]
        if options.thorough:
            chosen += [{RANKS: "5", "SPRAT_POLICY": "cpu"}, *({RANKS: "2"} | trio | one for one in SHARED_OUT[1:])]
    return chosen


def add_options_for_elsewhere(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--opencl", metavar="NAME", help=f"also on that OpenCL device; PoCL is {POCL!r}")
    parser.add_argument("--ranks", action="store_true", help="also on 2 and 3 MPI ranks")
    parser.add_argument("--thorough", action="store_true", help="with those, more policies and ranks")


def lacks_for(options: argparse.Namespace) -> str | None:
    if options.gpu and not has_gpu():
        return "NVIDIA GPU"
    if options.opencl == POCL and not has_pocl():
        return "PoCL"
    return "Open MPI" if options.ranks and not has_mpi() else None


def check_gpu_was_used(program: Program, report: Path) -> None:
    """Right output proves nothing about a GPU that ran nothing."""
    if program.stated.keys() & {"runtime-error", "cpu-only"} or not report.exists():
        return
    kernels = json.loads(report.read_text(encoding="utf-8"))["kernels"]
    if kernels and not any(kernel["calls"].get("gpu0") for kernel in kernels):
        raise MismatchError("the report shows no call on the GPU")


def attempt(
    program: Program,
    options: argparse.Namespace,
    chosen: list[Settings] | None = None,
    on_report: Callable[[Path], None] | None = None,
) -> str | None:
    """Returns why the program fails, or None if it passes. `chosen` replaces the usual configurations."""
    step = "compiling"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        executable = (options.build_only or options.prebuilt or scratch).resolve() / program.name
        try:
            if not program.stated.keys() - {"flags", "cpu-only", "one-rank"}:
                return "states no expectation"
            if not options.prebuilt:
                executable.parent.mkdir(parents=True, exist_ok=True)
                command = [str(options.spratc.resolve()), str(program.path), "-o", str(executable), *program.flags()]
                command += ["--mpi"] if options.ranks else []
                program.check_compilation(*execute([*command, *shlex.split(options.flags)], {}, scratch))
            if options.build_only or "compile-error" in program.stated:
                return None
            outputs: list[list[str]] = []
            chosen = chosen or [*configurations(options.gpu, options.every_fusion), *elsewhere(options)]
            for number, settings in enumerate(chosen):
                if RANKS in settings and "one-rank" in program.stated:
                    continue
                step = shlex.join(f"{variable}={value}" for variable, value in settings.items())
                report = scratch / f"report-{number}.json"
                status, stdout, stderr = execute([str(executable)], settings | {"SPRAT_REPORT": str(report)}, scratch)
                program.check_run(status, stderr)
                outputs.append(stdout.splitlines())
                program.check_output(outputs[-1], outputs[0])
                if settings.get("SPRAT_POLICY") == "gpu" and "SPRAT_GPU_MEMORY" not in settings:
                    check_gpu_was_used(program, report)
                if on_report:
                    on_report(report)
        except MismatchError as failure:
            return f"{step}: {failure}"
    return None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[HERE], help="programs or folders (default: all)")
    parser.add_argument("--spratc", type=Path, default=HERE.parents[1] / "build/bin/spratc")
    parser.add_argument("--flags", default="", help="for the compiler, as in --flags=--no-cuda")
    parser.add_argument("--gpu", action="store_true", help="compare this machine's GPU with its CPU")
    parser.add_argument("--every-fusion", action="store_true", help="run each placement with each SPRAT_FUSION")
    add_options_for_elsewhere(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--build-only", type=Path, metavar="FOLDER", help="compile into FOLDER and run nothing")
    mode.add_argument("--prebuilt", type=Path, metavar="FOLDER", help="run what --build-only left")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if lack := lacks_for(options):
        print(f"skipped: this machine has no {lack}")
        return SKIPPED
    programs = []
    for path in (path.resolve() for path in options.paths):
        found = [path] if path.is_file() else sorted([*path.glob("*.sprat"), *path.glob("*/*.sprat")])
        programs += [Program(file) for file in found if file.parent.name != "parts"]
    if options.prebuilt or options.build_only or options.gpu:
        programs = [program for program in programs if "compile-error" not in program.stated]
    failed = 0
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for program, reason in zip(programs, pool.map(lambda program: attempt(program, options), programs)):
            if reason:
                failed += 1
                print(f"FAIL {program.name}: {reason}", flush=True)
    print(f"{len(programs) - failed} passed, {failed} failed")
    return 1 if failed or not programs else 0


if __name__ == "__main__":
    sys.exit(main())

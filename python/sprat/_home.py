"""Where the compiler and the runtime are, and the commands that start them."""

import os
import signal
import sys
from pathlib import Path

NO_COMPILER = (
    "this copy of sprat has no compiler, so it opens only libraries built with `spratc -shared`. To compile here, "
    "install it again with `pip install --force-reinstall -C cmake.define.SPRAT_COMPILER=ON ...`, which names the "
    "packages that it needs (LLVM 19 among them), or set SPRAT_HOME to an installation that has bin/spratc"
)


def home() -> Path:
    """The folder that holds bin, include and lib: $SPRAT_HOME, or else the wheel's own."""
    if named := os.environ.get("SPRAT_HOME", "").strip():
        return Path(named).absolute()
    # An editable install has the modules in one folder, and what was built in another.
    bundled = [Path(folder, "native") for folder in sys.modules["sprat"].__path__]
    return next(filter(Path.is_dir, bundled), bundled[0])


def why_missing(part: str) -> str:
    if os.environ.get("SPRAT_HOME", "").strip():
        return f"SPRAT_HOME is {home()}, which has no {part}"
    if part == "bin/spratc" and home().is_dir():
        return NO_COMPILER
    return f"{home() / part} is missing; install sprat with pip, or set SPRAT_HOME to a build tree or an installation"


def _become(command: str) -> None:
    program = home() / "bin" / command
    if not program.exists():
        sys.exit(f"{command}: error: {why_missing(f'bin/{command}')}")
    if program.samefile(sys.argv[0]):
        sys.exit(f"{command}: error: SPRAT_HOME names a Python environment, not a build tree or an installation")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


def run_spratc() -> None:
    _become("spratc")


def run_sprat() -> None:
    _become("sprat")

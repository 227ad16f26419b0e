"""Runs spratc, and knows what its result depends on."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ._errors import CompileError
from ._home import home, why_missing

_SOURCES = (".sprat", ".c", ".cpp", ".cc", ".cxx", ".cu")
_LINKER_FILES = (".o", ".a", ".so")
_TAKE_A_VALUE = ("-I", "-D", "-U", "-isystem", "-include", "-L", "-l", "-Xlinker")
_OUR_OWN = re.compile(r"-o.*|-M.*|-c|-h|-shared|--(run|header|emit|help|version).*")
_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"),
    *("CUDACXX", "CUDA_HOME", "CUDA_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
)
_CANNOT_START = 127


class Compilation:
    """Files and flags that make one library."""

    def __init__(self, files: Sequence[Path], flags: Sequence[str]) -> None:
        for before, flag in zip(["", *flags], flags):
            if before not in _TAKE_A_VALUE and _OUR_OWN.fullmatch(flag):
                raise ValueError(f"load cannot take the flag '{flag}': it chooses what spratc makes, and where")
            if (
                before not in _TAKE_A_VALUE
                and not flag.startswith("-")
                and flag.lower().endswith(_SOURCES + _LINKER_FILES)
            ):
                raise ValueError(f"'{flag}' is not a flag: name other files after the first, as in load(a, b)")
        self.files, self.flags = list(files), list(flags)
        self.remarks = ""
        """What the compiler printed, if it has run."""
        self._spratc = home() / "bin/spratc"
        if not self._spratc.exists():
            raise CompileError(f"cannot compile {files[0]}: {why_missing('bin/spratc')}")

    def identity(self) -> object:
        """All that decides the result, apart from what is in the files and their headers."""
        shipped = [self._spratc, *home().glob("lib/libsprat_*.a"), *home().glob("include/sprat/**/*.h")]
        return {
            "files": [str(file) for file in self.files],
            "flags": self.flags,
            "folder": os.getcwd() if self.flags else None,  # they may hold relative paths
            "variables": [os.environ.get(name) for name in _VARIABLES],
            "tools": [(str(tool), tool.stat().st_size, tool.stat().st_mtime_ns) for tool in sorted(shipped + _nvcc())],
        }

    def run(self, library: Path) -> list[Path]:
        """Makes the library, with working files beside it, and returns all that it was made from."""
        read = list(self.files)
        linked: list[Path] = []
        for i, file in enumerate(self.files):
            if file.suffix.lower() not in _SOURCES:
                linked.append(file)
                continue
            linked.append(library.with_name(f"{i}.o"))
            rule = library.with_name(f"{i}.d")
            self._run_spratc("-c", file, "-MD", "-MF", rule, "-MT", "object", "-o", linked[-1])
            read += _prerequisites(os.fsdecode(rule.read_bytes()))
        self._run_spratc("-shared", *linked, "-o", library)
        return list(dict.fromkeys(read))

    def _run_spratc(self, *arguments: str | Path) -> None:
        command = [self._spratc, *arguments, *self.flags]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as run:
            try:
                said = run.communicate()[0].decode(errors="replace").rstrip()
            except BaseException:
                run.terminate()  # unlike a kill, this lets it remove its temporary files
                run.wait()
                raise
        if run.returncode == _CANNOT_START:
            raise CompileError(f"{said}\nspratc needs LLVM 19. Libraries built with `spratc -shared` load without it")
        if run.returncode < 0:
            raise CompileError(f"{said}\nspratc was ended by {signal.Signals(-run.returncode).name}".lstrip())
        if run.returncode > 0:
            raise CompileError(said)
        self.remarks = f"{self.remarks}\n{said}".strip()


def _nvcc() -> list[Path]:
    """Each nvcc that spratc might choose, so that a toolkit which comes or changes is noticed."""
    homes = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    names = [os.environ.get("CUDACXX") or "nvcc", *(f"{folder}/bin/nvcc" for folder in homes if folder)]
    return list({Path(found).resolve() for found in map(shutil.which, names) if found})


def _prerequisites(rule: str) -> list[Path]:
    """The files after the colon of a Makefile's rule."""
    words = re.findall(r"(?:\\.|[^ \t\n\\])+", rule.partition(":")[2].replace("\\\n", " "))
    return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).absolute() for word in words]

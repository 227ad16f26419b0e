"""Opens libraries, compiling them first if need be."""

from __future__ import annotations

import ctypes
import json
import os
import shlex
import struct
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Union

from ._cache import cached_library
from ._callable import LoadedCode
from ._compiler import Compilation
from ._errors import CompileWarning, LoadError
from ._function import Function
from ._kernel import Kernel
from ._runtime import adopt

AnyPath = Union[str, "os.PathLike[str]"]

_INTERFACE_VERSION = 1


class Library(LoadedCode):
    """A file's kernels and functions, as attributes and by subscript. Iterating gives their names."""

    def __init__(self, library: ctypes.CDLL, path: Path) -> None:
        try:
            describe = library["spratInterface"]
        except AttributeError:
            raise LoadError(f"{path} was not built by `spratc -shared`") from None
        describe.restype = ctypes.c_char_p
        interface = json.loads(describe().decode(errors="replace"))
        if interface["version"] != _INTERFACE_VERSION:
            raise LoadError(f"{path} has version {interface['version']} of the interface, and needs a newer sprat")
        runtime = adopt(library)
        self.__file__ = str(path)
        self.__members: dict[str, Kernel | Function] = {
            **{each["name"]: Kernel(library, runtime, each) for each in interface["kernels"]},
            **{each["name"]: Function(library, runtime, each) for each in interface["functions"]},
        }

    def __getitem__(self, name: str) -> Kernel | Function:
        return self.__members[name]

    def __getattr__(self, name: str) -> Kernel | Function:
        if name.startswith(("__", "_Library__")):
            raise AttributeError(name)
        if name not in self.__members:
            raise AttributeError(
                f"{self.__file__} has no kernel or function '{name}' that is not static; "
                f"it has {', '.join(self) or 'none'}"
            )
        return self.__members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__members)

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<sprat.Library {self.__file__}: {', '.join(self)}>"


def load(path: AnyPath, *others: AnyPath, flags: str | Sequence[AnyPath] = ()) -> Library:
    """Compiles a .sprat file, unless the cache has it, or opens a library that was built with `spratc -shared`.

    `others` are more sources, objects or archives to link with a .sprat file, and `flags` are spratc's options.
    """
    files = [Path(each).absolute() for each in (path, *others)]
    for file in files:
        file.open("rb").close()  # for Python's own error, which names the file
    words = shlex.split(flags) if isinstance(flags, str) else [os.fspath(each) for each in flags]
    if files[0].suffix.lower() != ".sprat":
        if others or words:
            raise ValueError(f"only a .sprat file takes flags and other files, and {path} is not one")
        return Library(_open(files[0]), files[0])

    compilation = Compilation(files, words)
    with cached_library(compilation) as built:
        library = Library(_open(built), files[0])
    if "warning:" in compilation.remarks:
        warnings.warn(compilation.remarks, CompileWarning, stacklevel=2)
    elif compilation.remarks:
        print(compilation.remarks, file=sys.stderr)
    return library


_opened: dict[Path, list[tuple[int, int]]] = {}
"""For each path, the devices and inodes of the files that were opened by it."""


def _open(path: Path) -> ctypes.CDLL:
    _check_whole(path)
    # dlopen knows a library by the text of its path, so one that has been rebuilt needs another spelling.
    status = path.stat()
    versions = _opened.setdefault(path, [])
    if (identity := (status.st_dev, status.st_ino)) not in versions:
        versions.append(identity)
    try:
        return ctypes.CDLL(f"{path.parent}/{'./' * versions.index(identity)}{path.name}")
    except OSError as error:
        raise LoadError(f"cannot open {path}: {error}") from None


def _check_whole(path: Path) -> None:
    """dlopen dies of SIGBUS on a file that was cut short. The table of sections is the last thing in a whole one."""
    layout = struct.Struct("<4s36xQ10xHH2x")
    with path.open("rb") as file:
        magic, sections_at, section_size, sections = layout.unpack(file.read(layout.size).ljust(layout.size, b"\xff"))
    if magic != b"\x7fELF":
        raise LoadError(f"{path} is neither a .sprat file nor a library built with `spratc -shared`")
    if path.stat().st_size < sections_at + section_size * sections:
        raise LoadError(f"{path} has been cut short")

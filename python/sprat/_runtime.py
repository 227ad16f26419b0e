"""<sprat/sprat.h> through ctypes, which releases the GIL around each call."""

from __future__ import annotations

import atexit
import ctypes
import os
import re
import threading
from collections import deque
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_long, c_void_p
from typing import Any, Callable

from ._errors import (
    CallError,
    DeviceError,
    Error,
    InternalError,
    LoadError,
    OutOfMemoryError,
    SettingError,
    VariantError,
)
from ._home import home, why_missing


class Handle(ctypes.Structure):
    _fields_ = (("words", c_long * 20),)


class ElementType(ctypes.Structure):
    _fields_ = (("kind", c_int), ("size", c_long))


class Shape(ctypes.Structure):
    _fields_ = (("type", ElementType), ("rank", c_int), ("extent", c_long * 4), ("length", c_long))


class Operand(ctypes.Structure):
    _fields_ = (("stream", c_void_p), ("host", c_void_p))


_NEW, _LONGS = POINTER(Handle), POINTER(c_long)
_PARAMETERS: dict[str, list[Any]] = {
    "spratAlloc": [_NEW, ElementType, c_int, _LONGS],
    "spratWrap": [_NEW, ElementType, c_void_p, c_int, _LONGS],
    "spratWrapConst": [_NEW, ElementType, c_void_p, c_int, _LONGS],
    "spratFree": [Handle],
    "spratRead": [Handle, c_void_p, c_long],
    "spratWrite": [Handle, c_void_p, c_long],
    "spratGet": [Handle, c_int, _LONGS, c_void_p],
    "spratSet": [Handle, c_int, _LONGS, c_void_p],
    "spratFill": [Handle, c_void_p],
    "spratCopy": [Handle, Handle],
    "spratView": [_NEW, Handle, c_int, _LONGS, _LONGS],
    "spratSlice": [_NEW, Handle, c_long],
    "spratReshape": [_NEW, Handle, c_int, _LONGS],
    "spratShape": [Handle, POINTER(Shape)],
    "spratSync": [],
    "spratSetPolicy": [c_char_p],
    "spratSetObjective": [c_char_p],
    "spratReport": [c_int, POINTER(c_char_p)],
    "spratPrepareForExit": [],
}
_ERRORS: dict[int, type[Error]] = {1: CallError, 2: SettingError, 3: OutOfMemoryError, 4: DeviceError, 6: VariantError}
_IN_PYTHONS_TERMS = {
    r"^sprat[A-Z]\w*: ": "",
    r"^the handle is dead: .*": "the stream has been freed",
    r"^(\w+): the handle for ('\w+') is dead: .*": r"\1: the stream for \2 has been freed",
    r"^the handle is a view, slice or reshape; .*": "this is a view; free the stream that it was cut from",
    r"^SPRAT_POLICY is gpu": "the policy is gpu",
    r"a child that was forked after .*": r"\g<0>; use multiprocessing's 'spawn' or 'forkserver' start method",
}
"""A message about a line of the user's own C starts with its file, and so keeps C's terms."""


def _reworded(message: str) -> str:
    for pattern, replacement in _IN_PYTHONS_TERMS.items():
        message = re.sub(pattern, replacement, message)
    return message


def longs(numbers: Sequence[int]) -> ctypes.Array[c_long]:
    packed = (c_long * len(numbers))(*numbers)
    if packed[:] != list(numbers):
        raise OverflowError(f"{tuple(numbers)} does not fit C's long")
    return packed


class _Thread(threading.local):
    """The collector can run at any moment, and a spratFree then would replace a status that has not been read yet."""

    in_call = False


_thread = _Thread()
_garbage: deque[Handle] = deque()


class Runtime:
    """One library's copy of the interface. All copies reach the same streams."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._functions = {name: library[name] for name in _PARAMETERS}
        for name, function in self._functions.items():
            function.argtypes = _PARAMETERS[name]
        self.free_quietly = self._functions["spratFree"]
        """A handle that is dead or names no stream does no harm."""
        self._status = library["spratStatus"]
        self._message = library["spratMessage"]
        self._message.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        """Calls a function of <sprat/sprat.h>, and raises its failure."""
        self.checked(self._functions[name], arguments, returns_status=True)

    def checked(self, function: Callable[..., Any], arguments: Sequence[object], *, returns_status: bool) -> Any:
        try:
            _thread.in_call = True
            result = function(*arguments)
            if status := result if returns_status else self._status():
                raise _ERRORS.get(status, InternalError)(_reworded(self._message().decode(errors="replace")))
            return result
        finally:
            _thread.in_call = False
            if _garbage:
                self._free_garbage()

    def discard(self, handle: Handle) -> None:
        """Frees a stream for a finaliser, which may interrupt a call and can raise nothing."""
        _garbage.append(handle)
        if not _thread.in_call:
            self._free_garbage()

    def _free_garbage(self) -> None:
        while True:
            try:
                handle = _garbage.popleft()
            except IndexError:
                return
            self.free_quietly(handle)


_first: Runtime | None = None


def adopt(library: ctypes.CDLL) -> Runtime:
    """The interface of a library that has just been opened."""
    global _first
    adopted = Runtime(library)
    if _first is None:
        _first = adopted
        atexit.register(adopted.call, "spratPrepareForExit")
    return adopted


def runtime() -> Runtime:
    """The interface of the first library that was opened, or else that of the runtime alone."""
    if _first is not None:
        return _first
    path = home() / "lib/libsprat.so"
    if not path.exists():
        raise LoadError(why_missing("lib/libsprat.so"))
    try:
        return adopt(ctypes.CDLL(os.fspath(path)))
    except OSError as error:
        raise LoadError(str(error)) from None

"""Calls a library's C functions."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ._callable import Callable, flush_c_output, named_parameters
from ._errors import CallError
from ._loans import Access, Loans, is_dense
from ._runtime import Handle, Runtime
from ._stream import Stream, check_dtype, plain_array
from ._types import SCALARS, VOID, Description, dtype_of, fields, pack, spelling, unpack

_MOST_BYTES_IN_REGISTERS = 16


def _scalars(dtype: np.dtype[Any], start: int = 0) -> Iterator[tuple[Any, int]]:
    """The ctypes type and the offset of each scalar in a value."""
    if dtype.names:
        for _, member, offset in fields(dtype):
            yield from _scalars(member, start + offset)
    elif dtype.shape:
        for offset in range(0, dtype.itemsize, dtype.base.itemsize):
            yield from _scalars(dtype.base, start + offset)
    else:
        yield SCALARS[dtype], start


def _structure(members: list[Any]) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": [(f"m{i}", each) for i, each in enumerate(members)]})


def _passed_as(c_type: Description) -> Any:
    """A ctypes type that the calling convention treats as it does this one."""
    kind = c_type["kind"]
    if kind in ("void", "stream", "pointer"):
        return {"void": None, "stream": Handle, "pointer": ctypes.c_void_p}[kind]
    dtype = dtype_of(c_type)
    if not dtype.names:
        return SCALARS[dtype]
    if dtype.itemsize > _MOST_BYTES_IN_REGISTERS:
        return _structure([ctypes.c_uint8 * dtype.itemsize])
    members, offsets = zip(*_scalars(dtype))
    flat = _structure(list(members))
    if ctypes.sizeof(flat) == dtype.itemsize and offsets == tuple(getattr(flat, m).offset for m, _ in flat._fields_):
        return flat
    raise TypeError(f"Python cannot pass '{spelling(c_type)}' by value, because of its padding")


def _is_text(pointer: Description) -> bool:
    return bool(pointer["const"] and pointer["target"].get("char"))


def _target(pointer: Description) -> np.dtype[Any]:
    """Of a variable-length array, only the elements are known."""
    target = fixed = pointer["target"]
    while target["kind"] == "array":
        if target["count"] is None:
            fixed = target["element"]
        target = target["element"]
    return dtype_of(fixed)


def _pointer(value: object, pointer: Description, subject: str) -> object:
    """What ctypes passes for a pointer. It keeps the memory alive."""
    if value is None or isinstance(value, ctypes.c_void_p):
        return value
    if _is_text(pointer) and isinstance(value, (str, bytes, os.PathLike)):
        if b"\0" in (text := os.fsencode(value)):
            raise CallError(f"{subject} takes a C string, which cannot hold a null character")
        return text
    expected = "a string" if _is_text(pointer) else "a NumPy array, a ctypes.c_void_p or None"
    array = plain_array(value, subject, expected)
    try:
        target = _target(pointer)
    except TypeError as error:
        raise TypeError(f"{subject} takes only a ctypes.c_void_p or None: {error}") from None
    if target != VOID:
        check_dtype(array.dtype, target.base, subject)
        if target.shape and array.shape[-len(target.shape) :] != target.shape:
            raise CallError(f"{subject} takes a shape that ends in {target.shape}, not {array.shape}")
    if pointer["const"]:
        return (array if is_dense(array) else array.copy(order="C")).ctypes
    if not array.flags.writeable or not is_dense(array):
        raise CallError(f"{subject} is not const, so its array must be writable, aligned and contiguous in C's order")
    return array.ctypes


class Function(Callable):
    """A C function, called with arguments by position or by name."""

    def __init__(self, library: ctypes.CDLL, runtime: Runtime, description: Description) -> None:
        name, self._result = description["name"], description["result"]
        self._types = {each["name"]: each["type"] for each in named_parameters(description)}
        self._symbol = description.get("symbol", name)
        self._variadic = description["variadic"]
        declared = [f"{spelling(c_type)} {each}" for each, c_type in self._types.items()] + ["..."] * self._variadic
        declaration = f"{spelling(self._result)} {name}({', '.join(declared)})".replace("* ", "*")
        super().__init__(name, declaration, list(self._types))
        self.dtypes = {}
        for each, c_type in self._types.items():
            with suppress(TypeError):
                is_pointer = c_type["kind"] == "pointer"
                self.dtypes[each] = _target(c_type) if is_pointer else dtype_of(c_type.get("element", c_type))
        self._library, self._runtime = library, runtime

    # Made at the first call, so that a function which Python cannot call does not stop its file from loading.
    @functools.cached_property
    def _entry(self) -> Any:
        if self._variadic:
            raise TypeError(f"{self._declaration}: Python cannot call a variadic function")
        entry = self._library[self._symbol]
        try:
            entry.argtypes = [_passed_as(c_type) for c_type in self._types.values()]
            entry.restype = _passed_as(self._result)
        except TypeError as error:
            raise TypeError(f"{self._declaration}: {error}") from None
        return entry

    def __call__(self, /, *positional: object, **keywords: object) -> Any:
        entry, loans = self._entry, Loans()
        arguments: list[object] = []
        for (name, c_type), passed_as, value in zip(
            self._types.items(), entry.argtypes, self._bind(positional, keywords)
        ):
            subject = f"{self.__name__}'s '{name}'"
            if c_type["kind"] == "stream":
                arguments.append(loans.handle(value, self.dtypes[name], Access.UNKNOWN, subject))
            elif c_type["kind"] == "pointer":
                arguments.append(_pointer(value, c_type, subject))
            else:
                arguments.append(passed_as.from_buffer_copy(pack(value, self.dtypes[name], subject)))
        try:
            return loans.during(
                lambda: self._returned(self._runtime.checked(entry, arguments, returns_status=False), loans)
            )
        finally:
            flush_c_output()

    def _returned(self, result: Any, loans: Loans) -> Any:
        kind = self._result["kind"]
        if kind == "struct":
            return unpack(bytes(result), dtype_of(self._result))
        if kind == "stream" and any(result.words):
            return Stream._borrow(result, dtype_of(self._result["element"]), loans.streams)
        if kind == "pointer" and result:
            return os.fsdecode(ctypes.string_at(result)) if _is_text(self._result) else ctypes.c_void_p(result)
        return None if kind == "stream" else result

"""Calls a library's kernels."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

import numpy as np

from ._callable import OMITTED, Callable, flush_c_output, named_parameters
from ._errors import LoadError
from ._loans import Access, Loans
from ._runtime import Operand, Runtime
from ._stream import Stream
from ._types import Description, dtype_of, pack, spelling, unpack

_ACCESS = {
    "value": Access.READ,
    "in": Access.READ,
    "gather": Access.READ,
    "out": Access.OVERWRITE,
    "reduce": Access.OVERWRITE,
    "inout": Access.UPDATE,
    "scan": Access.UPDATE,
    "scatter": Access.UPDATE,
    "append": Access.UPDATE,
}
_COUNT = np.dtype(ctypes.c_long)


class _Parameter(NamedTuple):
    mode: str
    dtype: np.dtype[Any]
    subject: str


def _declared(parameter: Description) -> str:
    mode, element, name = parameter["mode"], spelling(parameter["type"]), parameter["name"]
    if mode == "value":
        return f"{element} {name}"
    return f"reduce {element} {name}" if mode == "reduce" else f"{mode} stream<{element}> {name}"


class Kernel(Callable):
    """A kernel, called with arguments by position or by name.

    It returns the reductions that were given no argument, and then an append's count: None, one value or a tuple.
    """

    def __init__(self, library: ctypes.CDLL, runtime: Runtime, description: Description) -> None:
        name, parameters = description["name"], named_parameters(description)
        if unknown := {each["mode"] for each in parameters} - _ACCESS.keys():
            raise LoadError(f"kernel '{name}' has a '{unknown.pop()}' parameter, which needs a newer sprat package")
        super().__init__(
            name,
            f"kernel {name}({', '.join(map(_declared, parameters))})",
            [each["name"] for each in parameters],
            [each["name"] for each in parameters if each["mode"] == "reduce"],
        )
        self.dtypes = {each["name"]: dtype_of(each["type"]) for each in parameters}
        self._operands = [
            _Parameter(each["mode"], self.dtypes[each["name"]], f"{name}'s '{each['name']}'") for each in parameters
        ]
        self._appends = any(each.mode == "append" for each in self._operands)
        self._runtime = runtime
        self._entry = library[f"spratCall_{name}"]

    def __call__(self, /, *positional: object, **keywords: object) -> Any:
        operands = (Operand * (len(self._operands) + self._appends))()
        loans = Loans()
        values: list[ctypes.Array[ctypes.c_char]] = []  # they must outlast the call
        results: list[tuple[ctypes.Array[ctypes.c_char], np.dtype[Any]]] = []

        def result_address(dtype: np.dtype[Any]) -> int:
            results.append((ctypes.create_string_buffer(dtype.itemsize), dtype))
            return ctypes.addressof(results[-1][0])

        for i, ((mode, dtype, subject), argument) in enumerate(zip(self._operands, self._bind(positional, keywords))):
            if argument is OMITTED:
                operands[i].host = result_address(dtype)
            elif mode == "value" and not (isinstance(argument, (Stream, np.ndarray)) and argument.ndim > 0):
                values.append(ctypes.create_string_buffer(pack(argument, dtype, subject)))
                operands[i].host = ctypes.addressof(values[-1])
            elif mode != "reduce" or argument is not None:
                operands[i].stream = ctypes.addressof(loans.handle(argument, dtype, _ACCESS[mode], subject))
        if self._appends:
            operands[-1].host = result_address(_COUNT)

        try:
            loans.during(lambda: self._runtime.checked(self._entry, [operands], returns_status=True))
        finally:
            flush_c_output()
        returned = tuple(unpack(memory.raw, dtype) for memory, dtype in results)
        return returned if len(returned) > 1 else returned[0] if returned else None

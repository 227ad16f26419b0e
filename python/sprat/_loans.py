"""Lends NumPy arrays to the runtime, as streams, for the length of one call."""

from __future__ import annotations

import enum
import itertools
from dataclasses import dataclass, field
from typing import Any, Callable, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import CallError
from ._runtime import Handle, longs, runtime
from ._stream import Stream, check_dtype, extents_of, plain_array, zeros
from ._types import VOID, alignment, element_type

T = TypeVar("T")


class Access(enum.Enum):
    READ = enum.auto()
    OVERWRITE = enum.auto()
    UPDATE = enum.auto()
    UNKNOWN = enum.auto()
    """A function's parameter, which does not say."""


@dataclass
class _Loan:
    array: NDArray[Any]
    subject: str
    reads: bool
    writes: bool
    handle: Handle = field(default_factory=Handle)


class Loans:
    """Gives a handle for each stream argument of a call. Those of arrays are live only in during()."""

    def __init__(self) -> None:
        self._loans: list[_Loan] = []
        self.streams: list[Stream] = []

    def handle(self, value: object, dtype: np.dtype[Any], access: Access, subject: str) -> Handle:
        if dtype == VOID and not isinstance(value, Stream):
            value = zeros(_shape_alone(value, subject), VOID)
        if isinstance(value, Stream):
            if dtype != VOID:
                check_dtype(value.dtype, dtype, subject)
            self.streams.append(value)
            return value._handle

        array = plain_array(value, subject)
        check_dtype(array.dtype, dtype, subject)
        reads = access is not Access.OVERWRITE
        writes = array.flags.writeable if access is Access.UNKNOWN else access is not Access.READ
        if writes:
            _check_writable(array, subject)
        for loan in self._loans:
            # One array twice is one stream twice, so the runtime can swap buffers or work in place.
            if _same_elements(loan.array, array) and (access is Access.UNKNOWN or not (writes and loan.writes)):
                loan.subject = subject if writes else loan.subject
                loan.reads, loan.writes = loan.reads or reads, loan.writes or writes
                return loan.handle
        self._loans.append(_Loan(array, subject, reads, writes))
        return self._loans[-1].handle

    def during(self, call: Callable[[], T]) -> T:
        """Lends the arrays, makes the call, and puts the results in them."""
        if not self._loans:
            return call()
        written = [loan for loan in self._loans if loan.writes]
        for first, second in itertools.combinations(written, 2):
            if np.shares_memory(first.array, second.array):
                raise CallError(f"{first.subject} and {second.subject} may both be written, but their arrays overlap")
        dense = [_dense(loan, written) for loan in self._loans]

        # Ctrl-C can land between any two lines of Python, but not inside a loop that is all C.
        free_all = map(runtime().free_quietly, [loan.handle for loan in self._loans])
        try:
            for loan, memory in zip(self._loans, dense):
                _wrap(loan, memory)
            result = call()
            for loan in self._loans:
                runtime().call("spratFree", loan.handle)
        except BaseException:
            list(free_all)
            raise

        for loan, memory in zip(self._loans, dense):
            if loan.writes and memory is not loan.array:
                loan.array[...] = memory
        return result


def is_dense(array: NDArray[Any]) -> bool:
    """Whether C could use the array where it lies."""
    flags = array.flags
    if array.dtype.names:
        return flags.c_contiguous and array.ctypes.data % alignment(array.dtype) == 0
    return flags.c_contiguous and flags.aligned


def _dense(loan: _Loan, written: list[_Loan]) -> NDArray[Any]:
    array = loan.array
    overwritten = not loan.writes and any(np.may_share_memory(array, other.array) for other in written)
    if is_dense(array) and not overwritten:
        return array
    return array.copy(order="C") if loan.reads else np.empty(array.shape, array.dtype)


def _wrap(loan: _Loan, memory: NDArray[Any]) -> None:
    shape, element = memory.shape or (1,), element_type(memory.dtype)
    wrap = "spratWrap" if loan.writes else "spratWrapConst"
    try:
        runtime().call(wrap, loan.handle, element, memory.ctypes.data, len(shape), longs(shape))
    except CallError as error:
        raise CallError(f"{loan.subject}: {error}") from None


def _shape_alone(value: object, subject: str) -> tuple[int, ...]:
    if isinstance(value, (tuple, int, np.integer)):
        return extents_of(value)
    return plain_array(value, subject, "a shape, a NumPy array or a Stream").shape


def _same_elements(a: NDArray[Any], b: NDArray[Any]) -> bool:
    if a is b:
        return True
    alike = a.shape == b.shape and a.strides == b.strides and a.dtype == b.dtype
    return alike and np.may_share_memory(a, b) and a.ctypes.data == b.ctypes.data


def _check_writable(array: NDArray[Any], subject: str) -> None:
    if not array.flags.writeable:
        raise CallError(f"{subject} is written, but its array is read-only")
    if not array.flags.c_contiguous and _overlaps_itself(array):
        raise CallError(f"{subject} may be written, but the elements of its array overlap each other")


def _overlaps_itself(array: NDArray[Any]) -> bool:
    steps = sorted((abs(stride), extent) for stride, extent in zip(array.strides, array.shape) if extent > 1)
    span = array.itemsize
    for stride, extent in steps:
        if stride < span:  # no slice or transpose does this, so the slow and exact test is rare
            offsets = np.zeros(1, np.int64)
            for step, count in steps:
                offsets = np.add.outer(offsets, step * np.arange(count)).ravel()
            return bool(np.diff(np.sort(offsets)).min() < array.itemsize)
        span += stride * (extent - 1)
    return False

"""Streams: arrays whose memory the runtime owns."""

from __future__ import annotations

import ctypes
import math
import numbers
import operator
import os
import sys
from collections.abc import Sequence
from typing import Any, SupportsIndex, Union

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import CallError
from ._runtime import Handle, Shape, longs, runtime
from ._types import element_type, pack, unpack

Extents = Union[SupportsIndex, Sequence[SupportsIndex]]


def plain_array(value: object, subject: str, expected: str = "a NumPy array or a Stream") -> NDArray[Any]:
    """An ndarray that shares the memory of `value`. Nothing is converted, since a result would land in the copy."""
    if type(value) is np.ndarray:
        return value
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{subject} takes {expected}, not {type(value).__name__}")
    return np.asarray(value)


def check_dtype(given: np.dtype[Any], wanted: np.dtype[Any], subject: str) -> None:
    if given != wanted:
        raise TypeError(f"{subject} takes elements of {wanted}, but its argument has {given}")


def extents_of(shape: Extents) -> tuple[int, ...]:
    if isinstance(shape, Sequence):
        return tuple(map(operator.index, shape))
    return (operator.index(shape),)


class _Allocation:
    """Frees a stream when nothing refers to it or to a view of it."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.process: int | None = None
        self.handle = Handle()
        runtime().call("spratAlloc", self.handle, element_type(dtype), len(shape), longs(shape))
        self.process = os.getpid()

    # The default outlasts the module's globals.
    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not is_finalizing() and self.process == os.getpid():
            runtime().discard(self.handle)


class Stream:
    """An array of rank 1 to 4 that stays on whichever processor used it last.

    Stream(array) copies a NumPy array, and sprat.zeros makes an empty one. Indexing gives elements, and views that
    share the data. It is freed with its last view, or by free(), or at the end of a `with` block.
    """

    __slots__ = ("__weakref__", "_dtype", "_handle", "_owners", "_shape")
    _handle: Handle
    _shape: tuple[int, ...]
    _dtype: np.dtype[Any]
    _owners: tuple[_Allocation, ...]

    def __init__(self, array: NDArray[Any], dtype: DTypeLike | None = None) -> None:
        array = plain_array(array, "Stream", "a NumPy array (sprat.zeros takes a shape)")
        array = np.ascontiguousarray(array, dtype)
        self._allocate(array.shape, array.dtype)
        self._assign(array)

    def _allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        owner = _Allocation(shape, dtype)
        self._handle, self._shape, self._dtype, self._owners = owner.handle, shape, dtype, (owner,)

    @staticmethod
    def _borrow(handle: Handle, dtype: np.dtype[Any], sources: Sequence[Stream]) -> Stream:
        """A stream that may be a view of any of `sources`, and so keeps them alive."""
        shape = Shape()
        runtime().call("spratShape", handle, shape)
        stream = Stream.__new__(Stream)
        stream._handle, stream._shape, stream._dtype = handle, tuple(shape.extent[: shape.rank]), dtype
        stream._owners = tuple({owner for source in sources for owner in source._owners})
        return stream

    def _derive(self, call: str, *arguments: object) -> Stream:
        handle = Handle()
        runtime().call(call, handle, self._handle, *arguments)
        return Stream._borrow(handle, self._dtype, [self])

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __len__(self) -> int:
        return self._shape[0]

    def __bool__(self) -> bool:
        raise TypeError("a Stream is neither true nor false; test one of its elements, or its size")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (numbers.Number, np.generic)):  # `s == 0` would be False, where NumPy gives a mask
            raise TypeError("a Stream cannot be compared with a number; compare its numpy(), or use a kernel")
        return NotImplemented

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<sprat.Stream of {self._dtype}, shape {self._shape}>"

    def numpy(self) -> NDArray[Any]:
        """Waits for the calls that write the stream, and returns a copy of it."""
        array = np.empty(self._shape, self._dtype)
        runtime().call("spratWrite", self._handle, array.ctypes.data, array.nbytes)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a Stream becomes an array only by being copied")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[type[Stream], tuple[NDArray[Any]]]:
        return Stream, (self.numpy(),)

    def copy(self) -> Stream:
        """A new stream with the same values, which do not pass through the host."""
        twin = zeros(self._shape, self._dtype)
        twin._assign(self)
        return twin

    def fill(self, value: object) -> None:
        runtime().call("spratFill", self._handle, pack(value, self._dtype, "the stream"))

    def reshape(self, *shape: Any) -> Stream:
        """A view of a contiguous stream with another shape. One extent may be -1."""
        extents = extents_of(shape[0] if len(shape) == 1 else shape)
        if extents.count(-1) == 1:
            others = -math.prod(extents)
            if others <= 0 or self.size % others:
                raise CallError(f"a stream of shape {self._shape} cannot take the shape {extents}")
            extents = tuple(self.size // others if extent == -1 else extent for extent in extents)
        return self._derive("spratReshape", len(extents), longs(extents))

    def __getitem__(self, key: object) -> Any:
        indices, ranges, _ = _subscripts(key, self._shape, for_view=True)
        if ranges:
            return self._view(indices, ranges)
        element = ctypes.create_string_buffer(self._dtype.itemsize)
        runtime().call("spratGet", self._handle, len(indices), longs(indices), element)
        return unpack(element.raw, self._dtype)

    def __setitem__(self, key: object, value: object) -> None:
        indices, ranges, shape = _subscripts(key, self._shape, for_view=False)
        if not ranges:
            element = pack(value, self._dtype, "the stream")
            runtime().call("spratSet", self._handle, len(indices), longs(indices), element)
        elif isinstance(value, (Stream, np.ndarray)) and value.ndim > 0:
            view = self._view(indices, ranges)
            if value.shape != shape:
                raise CallError(f"shapes differ: the stream has shape {shape}, but its new values {value.shape}")
            # Only contiguous values can be given the view's dimensions of one element.
            view._assign(value if view.shape == shape else value.copy().reshape(view.shape))
        else:
            self._view(indices, ranges).fill(value)

    def _view(self, indices: list[int], ranges: list[range]) -> Stream:
        view = self
        for index in indices:
            view = view._derive("spratSlice", index)
        starts, counts = [each.start for each in ranges], [len(each) for each in ranges]
        return view._derive("spratView", len(ranges), longs(starts), longs(counts))

    def _assign(self, source: Stream | NDArray[Any]) -> None:
        check_dtype(source.dtype, self._dtype, "the stream")
        if isinstance(source, Stream):
            runtime().call("spratCopy", self._handle, source._handle)
        else:
            dense = np.ascontiguousarray(plain_array(source, "the stream"))
            runtime().call("spratRead", self._handle, dense.ctypes.data, dense.nbytes)

    def free(self) -> None:
        """Ends the stream now. To use it or a view of it afterwards is a CallError."""
        for owner in self._owners:
            if bytes(owner.handle) == bytes(self._handle):
                if owner.process is None:
                    return
                owner.process = None
        runtime().call("spratFree", self._handle)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()


def zeros(shape: Extents, dtype: DTypeLike = np.float64) -> Stream:
    """A zero-filled stream. It takes no memory until it is used."""
    stream = Stream.__new__(Stream)
    stream._allocate(extents_of(shape), np.dtype(dtype))
    return stream


def _subscripts(
    key: object, shape: tuple[int, ...], *, for_view: bool
) -> tuple[list[int], list[range], tuple[int, ...]]:
    """The leading indices of a NumPy subscript, a range for each dimension after them, and the shape NumPy selects."""
    parts = list(key) if isinstance(key, tuple) else [key]
    gap = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
    del parts[gap : gap + 1]
    if len(parts) > len(shape):
        raise IndexError(f"{len(parts)} subscripts are too many for a stream of shape {shape}")
    parts[gap:gap] = [slice(None)] * (len(shape) - len(parts))

    indices: list[int] = []
    ranges: list[range] = []
    selected: list[int] = []
    for dimension, (part, extent) in enumerate(zip(parts, shape)):
        if isinstance(part, slice):
            ranges.append(range(extent)[part])
            selected.append(len(ranges[-1]))
            if ranges[-1].step != 1:
                raise IndexError(f"a stream's views have a step of 1, not {part.step}")
        elif not isinstance(part, (int, np.integer)) or isinstance(part, bool):
            raise IndexError(f"a stream's subscripts are integers, slices and one '...', not {part!r}")
        elif not -extent <= (index := int(part)) < extent:
            raise IndexError(f"index {index} is out of range for dimension {dimension} of a stream of shape {shape}")
        elif ranges:
            index %= extent
            if for_view:
                raise IndexError(f"a view can drop only leading dimensions; write {index}:{index + 1} to keep this one")
            ranges.append(range(index, index + 1))
        else:
            indices.append(index % extent)
    return indices, ranges, tuple(selected)

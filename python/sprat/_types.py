"""C's types as NumPy's, and Python's values as C's bytes."""

from __future__ import annotations

import ctypes
import functools
import numbers
import operator
from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._runtime import ElementType, Handle

Description = Mapping[str, Any]
"""A type, a parameter, a kernel or a function, as spratInterface gives it."""

VOID: np.dtype[Any] = np.dtype("V0")

_LETTERS = {"bool": "b", "signed": "i", "unsigned": "u", "floating": "f"}
_KINDS = {"b": 1, "i": 2, "u": 3, "f": 4}
_STRUCT_KIND = 5
SCALARS: dict[np.dtype[Any], Any] = {
    np.dtype(scalar): scalar
    for scalar in (
        *(ctypes.c_bool, ctypes.c_float, ctypes.c_double),
        *(ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64),
        *(ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64),
    )
}


def spelling(c_type: Description) -> str:
    """A type's name, for messages."""
    kind = c_type["kind"]
    if kind == "pointer":
        return f"{'const ' * c_type['const']}{spelling(c_type['target'])} *"
    if kind == "stream":
        return f"stream<{spelling(c_type['element'])}>"
    if kind == "array":
        return f"{spelling(c_type['element'])}[{c_type['count'] or ''}]"
    if kind in _LETTERS and not c_type.get("char"):
        return np.dtype(f"{_LETTERS[kind]}{c_type['size']}").name
    return "char" if c_type.get("char") else str(c_type.get("name") or kind)


def dtype_of(c_type: Description) -> np.dtype[Any]:
    """Raises TypeError for a type that NumPy cannot hold."""
    kind = c_type["kind"]
    if kind == "void":
        return VOID
    if kind in _LETTERS and (scalar := np.dtype(f"{_LETTERS[kind]}{c_type['size']}")) in SCALARS:
        return scalar
    if kind == "pointer":
        return np.dtype(np.uintp)
    if kind == "stream":
        return np.dtype(f"V{ctypes.sizeof(Handle)}")
    if kind == "array":
        element = dtype_of(c_type["element"])
        return np.dtype((element.base, (c_type["count"], *element.shape)))
    if kind == "struct" and (members := list(_members(c_type, 0))):
        names, formats, offsets = zip(*members)
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": c_type["size"]})
    raise TypeError(f"Python cannot pass the C type '{spelling(c_type)}'")


def _members(struct: Description, start: int) -> Iterator[tuple[str, np.dtype[Any], int]]:
    for field in struct["fields"]:
        if not field["name"] and field["type"]["kind"] == "struct":  # as in C, its members are the outer struct's
            yield from _members(field["type"], start + field["offset"])
        else:
            yield field["name"], dtype_of(field["type"]), start + field["offset"]


def fields(dtype: np.dtype[Any]) -> list[tuple[str, np.dtype[Any], int]]:
    """Each member's name, type and offset."""
    return [(name, *dtype.fields[name][:2]) for name in dtype.names] if dtype.names and dtype.fields else []


def _is_element(dtype: np.dtype[Any]) -> bool:
    return all(_is_element(member.base) for _, member, _ in fields(dtype)) if dtype.names else dtype in SCALARS


@functools.cache
def element_type(dtype: np.dtype[Any]) -> ElementType:
    if dtype == VOID:
        return ElementType(0, 0)
    if not _is_element(dtype):
        raise TypeError(
            f"a stream cannot hold {dtype}: its elements are bools, integers, float32, float64 or structs of those, "
            "in the machine's byte order"
        )
    return ElementType(_KINDS.get(dtype.kind, _STRUCT_KIND), dtype.itemsize)


@functools.cache
def alignment(dtype: np.dtype[Any]) -> int:
    """C's alignment, which a structured dtype does not always know."""
    return max((alignment(member.base) for _, member, _ in fields(dtype)), default=dtype.alignment)


def pack(value: Any, dtype: np.dtype[Any], subject: str) -> bytes:
    """The bytes of a C value. What would change the value, other than by rounding a float, is an error."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if dtype.names:
        packed = bytearray(dtype.itemsize)
        for (name, member, offset), part in zip(fields(dtype), _member_values(value, dtype.names, subject)):
            packed[offset : offset + member.itemsize] = pack(part, member, f"{subject}.{name}")
        return bytes(packed)
    if dtype.shape:
        count, inner = dtype.shape[0], np.dtype((dtype.base, dtype.shape[1:]))
        if not isinstance(value, (tuple, list, np.ndarray)) or len(value) != count:
            raise TypeError(f"{subject} takes a sequence of {count}, not {value!r}")
        return b"".join(pack(part, inner, f"{subject}[{i}]") for i, part in enumerate(value))
    if dtype.kind == "V":  # a handle inside a struct, which passes through Python unread
        handle = value.tobytes() if isinstance(value, np.void) else value
        if not isinstance(handle, bytes) or len(handle) != dtype.itemsize:
            raise TypeError(f"{subject} takes only what one of the library's functions returned")
        return handle
    return bytes(SCALARS[dtype](_number(value, dtype, subject)))


def _member_values(value: Any, names: tuple[str, ...], subject: str) -> list[Any]:
    if isinstance(value, np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if isinstance(value, Mapping) and value.keys() == set(names):
        return [value[name] for name in names]
    if isinstance(value, (tuple, list)) and len(value) == len(names):
        return list(value)
    raise TypeError(f"{subject} takes a tuple, dict or record of ({', '.join(names)}), not {value!r}")


def _number(value: Any, dtype: np.dtype[Any], subject: str) -> float:
    if isinstance(value, np.bool_):
        value = bool(value)
    if dtype.kind == "f":
        if not isinstance(value, (float, numbers.Real)):
            raise TypeError(f"{subject} takes a real number, not {type(value).__name__}")
        return float(value)
    if not isinstance(value, (int, np.integer)):
        raise TypeError(
            f"{subject} takes {'a bool' if dtype.kind == 'b' else 'an integer'}, not {type(value).__name__}"
        )
    whole = operator.index(value)
    if SCALARS[dtype](whole).value != whole:
        raise OverflowError(f"{subject} takes {dtype}, which cannot hold {whole}")
    return whole


def unpack(packed: bytes, dtype: np.dtype[Any]) -> Any:
    """A C value as a bool, an int or a float; a struct as a named tuple, and an array in it as a tuple."""
    if dtype.names:
        members = (unpack(packed[offset : offset + member.itemsize], member) for _, member, offset in fields(dtype))
        return _record(dtype.names)(*members)
    if dtype.shape:
        inner = np.dtype((dtype.base, dtype.shape[1:]))
        size = inner.itemsize
        return tuple(unpack(packed[i * size : (i + 1) * size], inner) for i in range(dtype.shape[0]))
    return packed if dtype.kind == "V" else SCALARS[dtype].from_buffer_copy(packed).value


@functools.cache
def _record(names: tuple[str, ...]) -> Any:
    methods = {"__slots__": (), "__reduce__": lambda self: (_rebuild_record, (names, tuple(self)))}
    return type("Record", (namedtuple("Record", names, rename=True),), methods)


def _rebuild_record(names: tuple[str, ...], members: tuple[Any, ...]) -> Any:
    return _record(names)(*members)

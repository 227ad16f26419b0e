"""What kernels and functions share: a name, and parameters that arguments are bound to."""

from __future__ import annotations

import ctypes
import functools
import inspect
import keyword
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np

from ._types import Description

T = TypeVar("T")

_c_library = ctypes.CDLL(None)
_c_output = ctypes.c_void_p.in_dll(_c_library, "stdout")


def flush_c_output() -> None:
    """Shows what printf wrote, which in a notebook or a pipe would otherwise wait for the end of the process."""
    _c_library.fflush(_c_output)


def named_parameters(description: Description) -> list[Description]:
    """C lets a definition leave a parameter unnamed."""
    return [{**each, "name": each["name"] or f"_{i}"} for i, each in enumerate(description["parameters"])]


class Omitted:
    """The argument of an optional parameter that the caller left out."""

    def __repr__(self) -> str:
        return "<returned>"


OMITTED = Omitted()


class LoadedCode:
    """Like a Python function, it is its own copy. It exists only in the process that loaded it."""

    def __copy__(self: T) -> T:
        return self

    def __deepcopy__(self: T, memo: object) -> T:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle {self!r}; call sprat.load in the process that needs it")


class Callable(LoadedCode):
    dtypes: dict[str, np.dtype[Any]]
    """For each parameter, the dtype of its value, of its stream's elements or of what it points to."""

    def __init__(self, name: str, declaration: str, parameters: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.__name__ = name
        self.__doc__ = self._declaration = declaration
        self._parameters = list(parameters)
        self._required = [each for each in parameters if each not in optional]
        self._by_position = [*self._required, *optional]
        self._by_keyword = {self._python_name(each): each for each in parameters} | {each: each for each in parameters}

    def _python_name(self, parameter: str) -> str:
        name = parameter.replace("$", "_")
        while keyword.iskeyword(name) or (name != parameter and name in self._parameters):
            name += "_"
        return name

    def __repr__(self) -> str:
        return f"<{self._declaration}>"

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(
            [
                inspect.Parameter(
                    self._python_name(each),
                    inspect.Parameter.POSITIONAL_OR_KEYWORD,
                    default=inspect.Parameter.empty if each in self._required else OMITTED,
                )
                for each in self._by_position
            ]
        )

    def _bind(self, positional: Sequence[object], keywords: dict[str, object]) -> Sequence[object]:
        """An argument for each parameter, in C's order."""
        if len(positional) == len(self._parameters) and not keywords:
            return positional
        if len(positional) > len(self._parameters):
            raise TypeError(f"{self._declaration} was given {len(positional)} arguments")
        bound = dict(zip(self._by_position, positional))
        for name, value in keywords.items():
            if name not in self._by_keyword:
                raise TypeError(f"{self._declaration} has no parameter '{name}'")
            if self._by_keyword[name] in bound:
                raise TypeError(f"{self._declaration} was given '{name}' twice")
            bound[self._by_keyword[name]] = value
        if missing := [f"'{each}'" for each in self._required if each not in bound]:
            raise TypeError(f"{self._declaration} lacks an argument for {', '.join(missing)}")
        return [bound.get(each, OMITTED) for each in self._parameters]

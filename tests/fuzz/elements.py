"""The types that streams hold."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import Union


@dataclass(frozen=True)
class Scalar:
    name: str
    kind: str  # signed, unsigned, real or flag
    bits: int

    @property
    def members(self) -> list[tuple[str, Scalar]]:
        return [("", self)]

    @property
    def promoted(self) -> Scalar:
        return self if self.bits >= 32 else INT

    @property
    def suffix(self) -> str:
        """Of its literals and its library functions."""
        return "f" if self == FLOAT else ""

    def literal(self, random: Random) -> str:
        if self.kind == "real":
            return f"{random.uniform(-1, 1):.3f}{self.suffix}"
        return f"({self.name}){random.randrange(-99, 100)}"

    def definition(self) -> str:
        return f"ELEMENT({self.name}, SCALAR({self.name}));"


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[tuple[str, Scalar, int], ...]  # a name, a type, and an array's length or 0
    ballast: int = 0  # bytes at its start that nothing looks at

    @property
    def members(self) -> list[tuple[str, Scalar]]:
        return [
            (f".{name}[{i}]" if length else f".{name}", scalar)
            for name, scalar, length in self.fields
            for i in range(length or 1)
        ]

    def literal(self, random: Random) -> str:
        return f"(({self.name}){{{', '.join(f'{path} = {scalar.literal(random)}' for path, scalar in self.members)}}})"

    def definition(self) -> str:
        fields = " ".join(f"{scalar.name} {name}{f'[{n}]' if n else ''};" for name, scalar, n in self.fields)
        fields = f"char ballast[{self.ballast}]; {fields}" if self.ballast else fields
        members = ", ".join(f"MEMBER({self.name}, {path[1:]})" for path, _ in self.members)
        return f"typedef struct {{ {fields} }} {self.name};\nELEMENT({self.name}, {members});"


Element = Union[Scalar, Struct]

FLOAT, DOUBLE = Scalar("float", "real", 32), Scalar("double", "real", 64)
INT, UNSIGNED = Scalar("int", "signed", 32), Scalar("unsigned", "unsigned", 32)
LONG, UNSIGNED_LONG = Scalar("long", "signed", 64), Scalar("uint64_t", "unsigned", 64)
CHAR, BYTE = Scalar("char", "signed", 8), Scalar("uint8_t", "unsigned", 8)
SHORT, UNSIGNED_SHORT = Scalar("short", "signed", 16), Scalar("uint16_t", "unsigned", 16)
FLAG = Scalar("_Bool", "flag", 1)

SCALARS = (
    [FLOAT] * 6 + [DOUBLE] * 3 + [INT, INT, UNSIGNED, LONG, UNSIGNED_LONG, CHAR, BYTE, SHORT, UNSIGNED_SHORT, FLAG]
)

# Sizes that are and are not powers of two, padding, and arrays.
STRUCTS = [
    Struct("Pair", (("x", FLOAT, 0), ("y", FLOAT, 0))),
    Struct("Point", (("x", FLOAT, 0), ("y", FLOAT, 0), ("z", FLOAT, 0))),
    Struct("Body", (("x", FLOAT, 0), ("y", FLOAT, 0), ("z", FLOAT, 0), ("mass", FLOAT, 0))),
    Struct("Complex", (("re", DOUBLE, 0), ("im", DOUBLE, 0))),
    Struct("Pixel", (("r", BYTE, 0), ("g", BYTE, 0), ("b", BYTE, 0))),
    Struct("Padded", (("tag", CHAR, 0), ("weight", DOUBLE, 0), ("count", SHORT, 0))),
    Struct("Cell", (("flow", FLOAT, 2), ("id", INT, 0))),
]


def draw_element(random: Random, structs: float = 0.2) -> Element:
    return random.choice(STRUCTS) if random.random() < structs else random.choice(SCALARS)

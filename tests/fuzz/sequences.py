"""A function of stream handles, its twin in plain C, and the table by which trials.h finds them arguments."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from elements import LONG, Element
from expressions import Arithmetic, Term
from kernels import Kernel, Parameter
from twin_text import either, in_plain_c, in_sprat, indented

SHAPES = {"WHOLE": "n", "SECOND": "m", "KEPT": "kept", "ONE": "single"}


@dataclass(frozen=True)
class Handle:
    name: str
    type: Element
    role: str  # one of those in layouts.h, or INNER for a view that is two shorter than the domain
    rank: int

    def declaration(self) -> str:
        return f"{either(f'stream<{self.type.name}>', 'View')} {self.name}"

    def extent(self, d: int) -> str:
        return either(f"streamExtent({self.name}, {d})", f"{self.name}.extent[{d}]")

    def view(self, ranges: list[str]) -> str:
        listed = ", ".join(ranges)
        return either(f"streamView({self.name}, {listed})", f"cut({self.name}, {self.rank}, (long[]){{{listed}}})")


def rotation(handles: list[Handle]) -> str:
    names = [handle.name for handle in handles]
    held = Handle("held", handles[0].type, "", 0).declaration()
    return f"{{ {held} = {names[0]}; {' '.join(f'{a} = {b};' for a, b in zip(names, [*names[1:], 'held']))} }}"


class Sequence:
    """Its methods return statements, for the caller to put in `lines`. `tick` counts up wherever it is used."""

    long_rows = False  # whether more of its trials have them

    def __init__(self, random: Random, name: str, rank: int, most_repeats: int = 1, costly: bool = False) -> None:
        self.random, self.name, self.rank = random, name, rank
        self.most_repeats, self.costly = most_repeats, costly
        self.parameters: list[Handle] = []
        self.kernels: dict[str, Kernel] = {}
        self.variables: list[tuple[str, Element]] = []  # the host's; checked at the end
        self.inexact: list[tuple[str, Element]] = []
        self.lines: list[str] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def parameter(self, element: Element, role: str = "WHOLE", rank: int = 0) -> Handle:
        self.parameters.append(Handle(self.fresh("s"), element, role, rank or self.rank))
        return self.parameters[-1]

    def variable(self, element: Element, inexact: bool = False) -> str:
        name = self.fresh("x")
        (self.inexact if inexact else self.variables).append((name, element))
        return name

    def elements(self) -> list[Element]:
        used = [parameter.type for kernel in self.kernels.values() for parameter in kernel.parameters]
        return used + [handle.type for handle in self.parameters] + [t for _, t in self.variables + self.inexact]

    def declare(self, handle: Handle, allocated: bool = False) -> str:
        shape, element = SHAPES[handle.role], handle.type.name
        extents = ", ".join(f"{shape}[{d}]" for d in range(handle.rank))
        made = f" = streamAlloc({element}, {extents})" if allocated else f"({extents})"
        return either(f"{handle.declaration()}{made};", f"TEMPORARY({element}, {handle.name}, {shape});")

    def call(self, kernel: Kernel, arguments: list[str]) -> str:
        self.kernels[kernel.name] = kernel
        return f"{either(kernel.name, f'plain_{kernel.name}')}({', '.join(arguments)});"

    def value(self, element: Element, text: str = "") -> str:
        text = text or element.literal(self.random)
        return either(text, f"VALUE({element.name}, {text})")

    def changing_value(self, element: Element, counter: str) -> str:
        if len(element.members) > 1:
            return self.value(
                element, f"{counter} % 3 ? {element.literal(self.random)} : {element.literal(self.random)}"
            )
        return self.value(element, Arithmetic(self.random).converted(Term(f"({counter} * 37 + 5)", LONG), element))

    def pointer(self, result: Parameter, variable: str | None) -> str:
        address = f"&{variable}" if variable else "NULL"
        return either(address, f"RESULT({result.type.name}, {address})")

    def fill(self, handle: Handle, target: str = "") -> str:
        target, value = target or handle.name, self.value(handle.type)
        return either(f"streamFill({target}, {value});", f"assign({target}, {value});")

    def copy(self, to: str, source: str) -> str:
        return f"{either('streamCopy', 'copy')}({to}, {source});"

    def somewhere(self, handle: Handle) -> tuple[str, str, str]:
        """A test that the stream has elements, then one of them: as streamGet's arguments, and as plain C."""
        indices = [f"({handle.extent(d)} - 1) * {self.random.randint(0, 4)} / 4" for d in range(handle.rank)]
        plain = f"AT({handle.type.name}, {handle.name}, {', '.join([*indices, '0', '0', '0'][:4])})"
        filled = either(f"streamLength({handle.name})", f"length_of({handle.name}.extent)")
        return filled, ", ".join([handle.name, *indices]), plain

    def get(self, handle: Handle) -> str:
        filled, arguments, plain = self.somewhere(handle)
        return f"({filled} ? {either(f'streamGet({arguments})', plain)} : {handle.type.literal(self.random)})"

    def set(self, handle: Handle) -> str:
        (filled, arguments, plain), value = self.somewhere(handle), handle.type.literal(self.random)
        return f"if ({filled}) {either(f'streamSet({arguments}, {value})', f'{plain} = {value}')};"

    def checks(self) -> list[str]:
        exact = [f"{either('CHECK', 'NOTE')}({element.name}, {name});" for name, element in self.variables]
        return exact + [either(f"add_to_digest(&element_{t.name}, &{name});", "") for name, t in self.inexact]

    def text(self) -> str:
        name = either(self.name, f"plain_{self.name}")
        arguments = [
            either(f"handle_on_{handle.type.name}(&trial->arguments[{i}])", f"trial->arguments[{i}].view")
            for i, handle in enumerate(self.parameters)
        ]
        lines = [
            f"OUT_OF_LINE void {name}(const Trial *trial, {', '.join(h.declaration() for h in self.parameters)}) {{",
            "const long *n = trial->domain, *m = trial->second, *kept = trial->kept, repeats = trial->repeats;",
            "long tick = 0;",
            *(f"{t.name} {variable} = {t.literal(self.random)};" for variable, t in self.variables + self.inexact),
            *self.lines,
            *self.checks(),
            "}",
            f"static void start_{name}(const Trial *trial) {{",
            f"{name}(trial, {', '.join(arguments)});",
            "}",
        ]
        table = [
            f"static const Sequence about_{self.name} = {{",
            f'"{self.name}", start_{self.name}, start_plain_{self.name},',
            f".rank = {self.rank}, .most_repeats = {self.most_repeats}, .costly = {int(self.costly)},",
            f".long_rows = {int(self.long_rows)}, {{",
            *(f'{{"{h.name}", &element_{h.type.name}, {h.role}, {h.rank}}},' for h in self.parameters),
            "},",
            "};",
        ]
        text = "\n".join(lines)
        return "\n".join(indented(part) for part in (in_sprat(text), in_plain_c(text), "\n".join(table)))

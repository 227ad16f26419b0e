"""Statements that change a scatter, in ways whose outcome does not depend on the elements' order."""

from __future__ import annotations

from elements import CHAR, INT, LONG, UNSIGNED, UNSIGNED_LONG, Element, Scalar, Struct
from expressions import Term, extreme, operation
from kernels import KernelBuilder, Subscript, extent, index
from twin_text import either

COUNTERS = [
    Struct("Tally", (("count", INT, 3), ("total", LONG, 0))),
    Struct("Bounds", (("low", UNSIGNED, 0), ("high", UNSIGNED, 2))),
]

ATOMICS = {"+": "atomicAdd", "min": "atomicMin", "max": "atomicMax", "exchange": "atomicExch", "swap": "atomicCAS"}

# These leave a value that depends on the place alone.
ASSIGNMENTS = ("=", "exchange", "swap")


def operations_on(scalar: Scalar) -> list[str]:
    if scalar.bits < 32:
        return ["="]
    return ["+", "+", "+", "min", "max", *ASSIGNMENTS, *(["&", "|", "^"] if scalar.kind != "real" else [])]


class Scatter:
    """A parameter. Either each field keeps to one operation, or each element has a place of its own."""

    def __init__(self, builder: KernelBuilder, element: Element, owned: bool = False) -> None:
        self.builder, self.random, self.owned = builder, builder.random, owned
        self.parameter = builder.add("scatter", element)
        self.rank = builder.rank if owned or builder.chance(0.5) else self.random.choice([1, 1, 1, 2, 3, 4])
        fields = element.fields if isinstance(element, Struct) else (("", element, 0),)
        self.fields = [(f".{name}" if name else "", scalar, length) for name, scalar, length in fields]
        usual = self.random.choice(operations_on(self.fields[0][1]))
        self.operations = {
            path: usual if usual in choices and builder.chance(0.8) else self.random.choice(choices)
            for path, choices in ((path, operations_on(scalar)) for path, scalar, _ in self.fields)
        }
        self.own_place = self.draw_own_place()
        self.sums_reals = False  # then it must start with round numbers

    # Places

    def draw_own_place(self) -> list[Subscript]:
        """Shifted, or mirrored and transposed."""
        dimensions = range(self.builder.rank)
        if self.builder.chance(0.6):
            return [Subscript(str(self.random.choice([0, 0, 0, -1, 1, 2]))) for _ in dimensions]
        order = self.random.sample(dimensions, len(dimensions)) if self.builder.chance(0.4) else dimensions
        return [Subscript(self.random.choice([index(d), f"{extent(d)} - 1 - {index(d)}"]), True) for d in order]

    def draw_subscript(self, d: int) -> Subscript:
        builder, size = self.builder, self.parameter.extent(d)
        if self.rank == builder.rank and builder.chance(0.3):
            return Subscript(str(self.random.choice([0, 0, -1, 1, 3])))
        datum = builder.let(UNSIGNED, builder.mixture(self.some_terms(), UNSIGNED))
        if self.rank == builder.rank and builder.chance(0.15):
            return Subscript(f"+((int)({datum} % 5) - 2)")
        near = f"{datum} % ({size} + 2) - 1"
        far = f"{near} + ({datum} % 7 ? 0 : {self.random.choice(['1L << 32', '-(1L << 32)', 'INT64_MIN / 2'])})"
        own = f"{index(self.random.randrange(builder.rank))} / {self.random.choice([1, 3, 200])}"
        choices = [near, near, near, far, own, f"{datum} % 3", f"(uint8_t){datum}", f"(char){datum}", "0"]
        return Subscript(self.random.choice(choices), True)

    def draw_place(self) -> tuple[str, str]:
        """An element, and a number that is the same for all who reach it."""
        subscripts = self.own_place if self.owned else [self.draw_subscript(d) for d in range(self.rank)]
        positions = [text if absolute else f"{index(d)} + {text}" for d, (text, absolute) in enumerate(subscripts)]
        name = self.parameter.name
        sprat = "".join(f"[[{text}]]" if absolute else f"[{text}]" for text, absolute in subscripts)
        sprat = "" if sprat == "[0]" * self.rank and self.builder.chance(0.5) else sprat
        number = " + ".join(f"(unsigned)({position}) * {37 + 64 * d}u" for d, position in enumerate(positions))
        plain = f"TARGET({self.parameter.type.name}, {name}_new, {', '.join(positions)})"
        return either(name + sprat, plain), f"({number})"

    def draw_member(self, path: str, length: int) -> str:
        if not length:
            return path
        if self.builder.chance(0.5):
            return f"{path}[{self.random.randrange(length)}]"
        chosen = self.builder.let(UNSIGNED, f"(unsigned){self.builder.mixture(self.some_terms(), UNSIGNED)} % {length}")
        return f"{path}[{chosen}]"

    # Updates

    def some_terms(self) -> list[Term]:
        return self.random.sample(self.builder.terms, min(len(self.builder.terms), 2))

    def operand(self, kind: str, scalar: Scalar, number: str) -> str:
        builder = self.builder
        if kind in ASSIGNMENTS and not self.owned:
            return builder.let(scalar, f"{number} % 101 / {'128.0' if scalar.kind == 'real' else 2}")
        if kind == "+" and scalar.kind == "real":  # exact in any order, and never subnormal
            self.sums_reals = True
            return builder.let(scalar, f"{builder.mixture(self.some_terms(), INT)} % 8 * 0x1p-12")
        if scalar.kind != "real" and builder.chance(0.2):
            scalar = self.random.choice([CHAR, INT, LONG, UNSIGNED_LONG])  # converted by the update
        return builder.let(scalar, builder.mixture(self.some_terms(), scalar))

    def statement(self, kind: str, place: str, scalar: Scalar, value: str, result: str = "") -> str:
        """`result` is a variable, which takes the value from before."""
        converted, keep = f"({scalar.name}){value}", f"{result} = " if result else ""
        if kind == "load":
            return keep + either(f"atomicLoad({place});", f"{place};")
        if kind == "+" and not result and self.builder.chance(0.75):
            kind = self.random.choice("+-")
            if self.builder.chance(0.4) and scalar.kind != "real":
                sprat = self.random.choice([f"{place}{kind * 2};", f"{kind * 2}{place};"])
                return either(sprat, f"{place} = {operation(place, kind, '1', scalar)};")
            sprat = f"{place} {kind}= {value};"
        elif kind in ATOMICS:
            sprat = f"{keep}{ATOMICS[kind]}({place}, {'0, ' if kind == 'swap' else ''}{value});"
        else:
            sprat = f"{place} {kind.strip('=')}= {value};"
        if kind in ASSIGNMENTS:
            is_zero = f"{place} == 0" + (f" && !signbit({place})" if scalar.kind == "real" else "")
            after = f"{is_zero} ? {converted} : {place}" if kind == "swap" else converted
        elif kind in ("min", "max"):
            after = extreme(kind, place, converted, scalar)
        else:
            after = operation(place, kind, converted, scalar)
        return either(sprat, f"{keep}{place}; " * bool(result) + f"{place} = {after};")

    def add_update(self) -> None:
        place, number = self.draw_place()
        element, builder = self.parameter.type, self.builder
        if isinstance(element, Struct) and set(self.operations.values()) == {"="} and builder.chance(0.7):
            members = ", ".join(f"{path} = {self.operand('=', scalar, number)}" for path, scalar in element.members)
            builder.lines.append(f"{place} = ({element.name}){{{members}}};")
            return
        for path, scalar, length in self.random.sample(self.fields, self.random.randint(1, min(len(self.fields), 2))):
            kind = self.operations[path]
            member = place + self.draw_member(path, length)
            builder.lines.append(self.statement(kind, member, scalar, self.operand(kind, scalar, number)))

    def add_exchanges(self) -> list[Term]:
        """At the element's own place, anything goes. Gives what it read there."""
        (place, number), results = self.draw_place(), []
        for _ in range(self.random.randint(2, 3)):
            path, scalar, length = self.random.choice(self.fields)
            kind = self.random.choice(operations_on(scalar) + ["load", "load"] * (scalar.bits >= 32))
            member, value = place + self.draw_member(path, length), self.operand(kind, scalar, number)
            result = self.builder.let(scalar, "0") if kind in (*ATOMICS, "load") else ""
            self.builder.lines.append(self.statement(kind, member, scalar, value, result))
            results += [Term(result, scalar)] if result else []
        return results

    def add_claim(self) -> tuple[str, str]:
        """On integers. Gives a test that holds for the first to reach a place, and that place's number."""
        (place, number), scalar = self.draw_place(), self.fields[0][1]
        kind, before = self.random.choice(["exchange", "swap", "min"]), self.builder.let(scalar, "0")
        self.builder.lines.append(self.statement(kind, place, scalar, "7", before))
        return f"{before} {({'exchange': '!= 7', 'swap': '== 0', 'min': '> 7'})[kind]}", number

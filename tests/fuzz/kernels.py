"""A kernel, the plain C function that must match it, and random bodies for both."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import NamedTuple

from elements import INT, LONG, UNSIGNED, Element, Scalar
from expressions import Arithmetic, Term, extreme, operation, terms_of
from twin_text import either, in_plain_c, in_sprat, indented

EDGE_RULES = ["clamp", "zero", "wrap", "mirror", "halo"]

# Associative and commutative, since 1 + 2 * blend(a, b) is (1 + 2a)(1 + 2b).
BLEND = "static unsigned blend(unsigned a, unsigned b) { return a + b + 2 * a * b; }"


class Subscript(NamedTuple):
    text: str
    absolute: bool = False


class Combiner(NamedTuple):
    """A scan's operator that is a helper."""

    name: str
    identity: str


@dataclass(frozen=True)
class Parameter:
    name: str
    mode: str  # value, in, out, inout, gather, reduce, scan, scatter, append, or shape for an `in stream<void>`
    type: Element
    rules: tuple[str, ...] = ()  # a gather's, one for each of its dimensions
    operator: str = ""  # a reduction's or a scan's
    inexact: bool = False  # a sum whose bits depend on its order
    combiner: Combiner | None = None

    @property
    def assigned(self) -> bool:
        """The body treats it as a variable."""
        return self.mode in ("out", "inout", "reduce", "scan")

    @property
    def written(self) -> bool:
        return self.assigned or self.mode in ("scatter", "append")

    def declaration(self) -> str:
        if self.mode == "value":
            return f"{self.type.name} {self.name}"
        operator = ", ".join(self.combiner) if self.combiner else self.operator.replace("blend", "blend, 0")
        if self.mode == "reduce":
            return f"reduce({operator}) {self.type.name} {self.name}"
        if self.mode == "scan":
            return f"scan({operator}) stream<{self.type.name}> {self.name}"
        if self.mode == "shape":
            return f"in stream<void> {self.name}"
        rules = ", ".join(self.rules if len(set(self.rules)) > 1 else self.rules[:1])
        return f"{self.mode}{f'({rules})' if rules not in ('', 'clamp') else ''} stream<{self.type.name}> {self.name}"

    def read(self, subscripts: list[Subscript]) -> str:
        sprat = "".join(f"[[{text}]]" if absolute else f"[{text}]" for text, absolute in subscripts)
        offset = " + ".join(
            f"along(&{self.name}_view, {d}, {rule.upper()}, {text if absolute else f'i{d} + ({text})'})"
            for d, (rule, (text, absolute)) in enumerate(zip(self.rules, subscripts))
        )
        return either(self.name + sprat, f"GATHERED({self.type.name}, {self.name}_view, {offset})")

    def extent(self, d: int) -> str:
        return either(f"extentof({self.name}, {d})", f"{self.name}_view.extent[{d}]")

    def identity(self) -> str:
        if self.combiner:
            return self.combiner.identity
        scalar = self.type
        if self.operator not in ("min", "max"):
            return {"*": "1", "&&": "1", "&": "-1"}.get(self.operator, "0")
        if scalar.kind == "real":
            return "INFINITY" if self.operator == "min" else "-INFINITY"
        if scalar.kind == "signed":
            return f"INT{scalar.bits}_{'MAX' if self.operator == 'min' else 'MIN'}"
        return "-1" if self.operator == "min" else "0"

    def combined(self, a: str, b: str) -> str:
        if self.operator in ("min", "max"):
            return extreme(self.operator, a, b, self.type)
        if self.combiner or self.operator == "blend":
            return f"{self.combiner.name if self.combiner else self.operator}({a}, {b})"
        return operation(a, self.operator, b, self.type.promoted)


def index(d: int) -> str:
    return either(f"indexof({d})", f"i{d}")


def extent(d: int) -> str:
    return either(f"extentof({d})", f"domain.extent[{d}]")


RETURN = either("return;", "goto finished;")


@dataclass
class Kernel:
    name: str
    rank: int
    parameters: list[Parameter]
    body: str
    helpers: str = ""

    def having(self, *modes: str) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.mode in modes]

    def as_kernel(self) -> str:
        kind = "reduce" if self.having("reduce") else "map"
        parameters = ", ".join(parameter.declaration() for parameter in self.parameters)
        return in_sprat(f"{self.helpers}\nkernel {kind} {self.name}({parameters}) {{\n{self.body}\n}}")

    def shaped(self) -> list[Parameter]:
        """Those that have the domain's shape."""
        return self.having("in", "out", "inout", "shape", "scan")

    def stored(self, parameter: Parameter, place: str) -> str:
        """What an element leaves at its place in the results."""
        name = parameter.name
        if parameter.mode == "scan":
            before = f"(i{self.rank - 1} ? (&{place})[-1] : ({parameter.type.name}){parameter.identity()})"
            return parameter.combined(before, name)
        return parameter.combined(place, name) if parameter.mode == "reduce" else name

    def as_loops(self) -> str:
        here = ", ".join(f"i{d}" if d < self.rank else "0" for d in range(4))
        written = [parameter for parameter in self.parameters if parameter.written]
        before = [f"require_apart({a.name}_view, {b.name}_view);" for a, b in combinations(written, 2)]
        loads, stores, after = [], [], []
        for parameter in self.parameters:
            name, element, mode = parameter.name, parameter.type.name, parameter.mode
            old, new = f"AT({element}, {name}_view, {here})", f"AT({element}, {name}_new, {here})"
            if parameter.written:
                before.append(f"const View {name}_new = zeroed(sizeof({element}), {name}_view.extent);")
                after.append(f"commit({name}_view, {name}_new);")
            if parameter.assigned:
                stores.append(f"{new} = {self.stored(parameter, new)};")
            if mode == "reduce":
                before.append(f"assign({name}_new, VALUE({element}, {parameter.identity()}));")
            if mode in ("reduce", "scan"):
                loads.append(f"{element} {name} = {parameter.identity()};")
            elif mode == "value":
                before.append(f"const {element} {name} = *({element} *){name}_view.data;")
            elif mode in ("scatter", "append"):
                before.append(f"assign({name}_new, {name}_view);")
            elif mode in ("in", "out", "inout"):
                loads.append(f"{element} {name} = {'{0}' if mode == 'out' else old};")
        result = "void"
        if self.having("append"):
            result, before, after = "long", [*before, "long pushed = 0;"], [*after, "return pushed;"]
        lines = [
            self.helpers,
            f"OUT_OF_LINE {result} plain_{self.name}({', '.join(f'View {p.name}_view' for p in self.parameters)}) {{",
            f"const View domain = {self.shaped()[0].name}_view;",
            *before,
            *(f"for (long i{d} = 0; i{d} < domain.extent[{d}]; i{d}++) {{" for d in range(self.rank)),
            *loads,
            self.body,
            "finished:" if RETURN in self.body else "",
            *stores,
            *"}" * self.rank,
            *after,
            "}",
        ]
        return in_plain_c("\n".join(lines))

    def text(self) -> str:
        return f"{indented(self.as_kernel())}\n{indented(self.as_loops())}"


class KernelBuilder(Arithmetic):
    """Parameters are added one by one. What they give to read gathers in `terms`, which `finish` mixes."""

    def __init__(self, random: Random, name: str, rank: int) -> None:
        super().__init__(random)
        self.name, self.rank = name, rank
        self.parameters: list[Parameter] = []
        self.terms: list[Term] = []

    def add(self, mode: str, element: Element, **details) -> Parameter:
        parameter = Parameter(f"{mode}{len(self.parameters)}", mode, element, **details)
        self.parameters.append(parameter)
        if mode in ("value", "in", "inout"):
            self.terms += terms_of(parameter.name, element)
        return parameter

    def add_gather(self, element: Element, rank: int = 0) -> Parameter:
        rules = [self.random.choice(EDGE_RULES) for _ in range(rank or self.rank)]
        return self.add("gather", element, rules=tuple(rules if self.chance(0.3) else rules[:1] * len(rules)))

    def add_stencil(self, element: Element, radius: int) -> Parameter:
        gather = self.add_gather(element)
        for offset in self.draw_offsets(radius):
            terms = terms_of(gather.read([Subscript(str(k)) for k in offset]), element)
            self.terms += self.random.sample(terms, min(len(terms), 2))
        return gather

    def draw_offsets(self, radius: int) -> list[tuple[int, ...]]:
        """A star, a few points anywhere, points on one side only, or points along one dimension."""
        dimensions, centre = range(self.rank), (0,) * self.rank
        shape = self.random.choice(["star", "star", "scattered", "scattered", "one-sided", "line"])
        if radius == 0:
            return [centre]
        if shape == "star":
            offsets = [tuple(k * (d == e) for e in dimensions) for d in dimensions for k in (-radius, radius)]
        else:
            reach = [(-radius, radius)] * self.rank
            if shape == "one-sided":
                reach = [self.random.choice([(-radius, 0), (0, radius), (1, radius)]) for _ in dimensions]
            if shape == "line":
                along = self.random.choice(dimensions)
                reach = [reach[d] if d == along else (0, 0) for d in dimensions]
            offsets = [tuple(self.random.choice(ends) or ends[0] or ends[1] for ends in reach)]
            offsets += [tuple(self.random.randint(*ends) for ends in reach) for _ in range(self.random.randint(1, 4))]
        return sorted({*offsets, centre} if self.chance(0.6) else {*offsets})

    def add_positions(self) -> None:
        gathers = [p for p in self.parameters if p.mode == "gather"]
        for d in self.random.sample(range(self.rank), self.random.randint(1, self.rank)):
            self.terms.append(Term(index(d), LONG))
        if self.chance(0.5):
            self.terms.append(Term(extent(self.random.randrange(self.rank)), LONG))
        if gathers and self.chance(0.4):
            self.terms.append(Term(self.random.choice(gathers).extent(0), LONG))

    def add_reduction(self, scalar: Scalar) -> Parameter:
        operators = {"real": ["+", "+", "+", "min", "max"], "flag": ["&&", "||"]}
        integer = ["+", "+", "+", "^", "*", "min", "max", "&", "|", *["blend"] * 4 * (scalar == UNSIGNED)]
        operator = self.random.choice(operators.get(scalar.kind, integer))
        inexact = scalar.kind == "real" and operator == "+" and self.chance(0.5)
        return self.add("reduce", scalar, operator=operator, inexact=inexact)

    def contribution(self, result: Parameter, terms: list[Term]) -> str:
        if result.type.kind == "real" and result.operator == "+" and not result.inexact:
            return f"({result.type.name})({self.mixture(terms, INT)} % 16)"  # exact in any order
        value = self.mixture(terms, result.type)
        return f"{value} | 1" if result.operator == "*" else value

    def output_value(self, parameter: Parameter, path: str, terms: list[Term]) -> str:
        if parameter.mode in ("reduce", "scan"):
            return self.contribution(parameter, terms)
        return self.mixture(terms, dict(parameter.type.members)[path])

    def finish(self) -> Kernel:
        """Each term reaches some output. Now and then an output is left as it started."""
        outputs = [(p, path, scalar) for p in self.parameters if p.assigned for path, scalar in p.type.members]
        shares: list[list[Term]] = [[] for _ in outputs]
        for number, term in enumerate(self.random.sample(self.terms, len(self.terms))):
            shares[number % len(shares)].append(term)
        early_return = self.random.randrange(len(outputs)) if self.terms and self.chance(0.12) else None
        for number, ((parameter, path, scalar), share) in enumerate(zip(outputs, shares)):
            share += self.random.sample(self.terms, min(len(self.terms), len(outputs) - 1, 2))
            if number == early_return:
                first, second = (self.condition(self.random.choice(self.terms)) for _ in range(2))
                self.lines.append(f"if ({first} && {second}) {RETURN}")
            if parameter.mode == "out" and self.chance(0.1):
                share.append(Term(parameter.name + path, scalar))
            value = self.output_value(parameter, path, share)
            guard = f"if {self.condition(self.random.choice(share))} " if share and self.chance(0.08) else ""
            self.lines.append(f"{guard}{parameter.name}{path} = {value};")
        return Kernel(self.name, self.rank, self.parameters, "\n".join(self.lines))

"""Kernels with scans: their operators, and contributions that keep a long row informative."""

from __future__ import annotations

from random import Random

from elements import INT, STRUCTS, UNSIGNED, UNSIGNED_LONG, Element, Scalar, Struct
from expressions import Term
from kernels import Combiner, KernelBuilder, Parameter, index

# x -> a * x + b. The second is too large for a scan on a GPU.
STEP = Struct("Step", (("a", UNSIGNED, 0), ("b", UNSIGNED, 0)))
BULKY = Struct("Bulky", STEP.fields, ballast=264)
MATRIX = Struct("Matrix", (("m", UNSIGNED_LONG, 4),))

# What a scan of each type computes from `p` and `q`, and its identity. None of these is commutative.
COMPOSITIONS = {
    "Step": ("{q.a * p.a, q.a * p.b + q.b}", "{1, 0}"),
    "Bulky": ("{.a = q.a * p.a, .b = q.a * p.b + q.b}", "{.a = 1}"),
    "Pixel": ("{q.r * p.r, q.r * p.g + q.g, p.b + q.b}", "{1, 0, 0}"),
    "Padded": ("{q.tag ? q.tag : p.tag, q.tag ? q.weight : p.weight + q.weight, p.count ^ q.count}", "{0}"),
    "Matrix": (
        "{{p.m[0] * q.m[0] + p.m[1] * q.m[2], p.m[0] * q.m[1] + p.m[1] * q.m[3],"
        " p.m[2] * q.m[0] + p.m[3] * q.m[2], p.m[2] * q.m[1] + p.m[3] * q.m[3]}}",
        "{{1, 0, 0, 1}}",
    ),
}
COMPOSABLE = [STEP, STEP, MATRIX, MATRIX, BULKY, *(struct for struct in STRUCTS if struct.name in COMPOSITIONS)]

# Factors are kept invertible, or a product would soon be zero and forget its past.
INVERTIBLE = {".a": "| 1", ".r": "| 1", ".m[0]": "| 1", ".m[2]": "& ~1", ".m[3]": "| 1"}


class ScanBuilder(KernelBuilder):
    def __init__(self, random: Random, name: str, rank: int) -> None:
        super().__init__(random, name, rank)
        self.helpers: list[str] = []
        self.marks: dict[str, str] = {}  # for each scan, a variable that is true at few elements

    def seldom(self) -> str:
        """A test that holds here and there, and may fail for thousands of elements on end."""
        mixed = self.mixture([self.random.choice(self.terms), Term(index(self.rank - 1), INT)], UNSIGNED)
        return f"((unsigned){mixed} * 2654435761u >> 8) % {self.random.choice([3, 40, 300, 6000])} == 1"

    def add_scan(self, element: Element) -> Parameter:
        if isinstance(element, Struct) or self.chance(0.15):
            return self.add_scan_by_helper(element)
        operators = {"real": ["+", "+", "+", "*", "min", "max"], "flag": ["&&", "||"]}
        integer = ["+", "+", "^", "*", "min", "max", "&", "|", *["blend"] * 3 * (element == UNSIGNED)]
        operator = self.random.choice(operators.get(element.kind, integer))
        inexact = element.kind == "real" and operator == "+" and self.chance(0.5)
        return self.add("scan", element, operator=operator, inexact=inexact)

    def add_scan_by_helper(self, element: Element) -> Parameter:
        """A type with no composition of its own takes the latest or the earliest contribution that is not zero."""
        name, t = f"{self.name}_combine{len(self.helpers)}", element.name
        if t in COMPOSITIONS and self.chance(0.85):
            operator, (result, identity) = "compose", (f"({t}){text}" for text in COMPOSITIONS[t])
        else:
            preferred, other = self.random.choice(["qp", "qp", "pq"])
            is_set = " || ".join(f"{preferred}{path} != 0" for path, _ in element.members)
            operator, result = "choose", f"{is_set} ? {preferred} : {other}"
            identity = f"({t}){{0}}" if isinstance(element, Struct) else "0"
        self.helpers.append(f"static {t} {name}({t} p, {t} q) {{ return {result}; }}")
        return self.add("scan", element, operator=operator, combiner=Combiner(name, identity))

    def mark(self, scan: Parameter) -> str:
        if scan.name not in self.marks:
            self.marks[scan.name] = self.let(INT, self.seldom())
        return self.marks[scan.name]

    def output_value(self, parameter: Parameter, path: str, terms: list[Term]) -> str:
        if parameter.mode != "scan":
            return super().output_value(parameter, path, terms)
        scalar: Scalar = dict(parameter.type.members)[path]
        operator = parameter.operator
        if operator == "choose" or path == ".tag":
            return f"{self.mark(parameter)} ? {self.mixture(terms, scalar)} + 0 : 0"  # the sum is never -0
        if operator == "compose" and scalar.kind == "real":
            return f"{self.mixture(terms, INT)} % 16"
        if operator == "compose":
            return f"{self.mixture(terms, scalar)} {INVERTIBLE.get(path, '')}"
        if operator == "*" and scalar.kind == "real":
            return f"{self.mixture(terms, INT)} % 3 ? 1 : -1"
        value = self.contribution(parameter, terms)
        if operator in ("min", "max", "&", "|", "&&", "||") and self.chance(0.7):  # these settle early
            nothing = "NAN" if scalar.kind == "real" and self.chance(0.5) else parameter.name
            return f"{self.mark(parameter)} ? {value} : {nothing}"
        return value

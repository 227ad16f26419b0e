"""Scans, scatters, appends and sorts, alone and together, in runs of ordinary calls."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

from chains import Chain
from chains import draw_kernel as draw_ordinary_kernel
from elements import DOUBLE, FLOAT, INT, LONG, UNSIGNED, UNSIGNED_LONG, Element, Scalar, Struct, draw_element
from expressions import Term
from kernels import RETURN, Kernel, Parameter
from scans import COMPOSABLE, ScanBuilder
from scatters import COUNTERS, Scatter
from sequences import Handle, Sequence
from twin_text import either

INTEGERS = [INT, INT, UNSIGNED, LONG, UNSIGNED_LONG]


@dataclass
class IrregularKernel(Kernel):
    scatters: dict[str, Scatter] = field(default_factory=dict)
    pushes_once: bool = True  # at most
    unordered: bool = False  # its pushes land in any order


class IrregularBuilder(ScanBuilder):
    def __init__(self, random: Random, name: str, rank: int, elements: list[Element]) -> None:
        super().__init__(random, name, rank)
        self.elements = elements
        self.scatters: list[Scatter] = []
        self.pushes_once = True

    def element(self, *others: Element) -> Element:
        """Mostly a type that other kernels have, so that calls feed each other and arguments are shared."""
        if self.chance(0.45 if others else 0.8):
            return self.random.choice([self.elements[0], *self.elements])
        return self.random.choice(others) if others and self.chance(0.6) else draw_element(self.random)

    def add_inputs(self) -> None:
        if self.chance(0.3):
            self.add("value", self.element())
        if self.chance(0.3):
            self.add_stencil(self.element(), self.random.choice([0, 1, 2]))
        self.add(self.random.choice(["in"] * 6 + ["inout", "shape"]), self.element())
        if self.chance(0.4) or len(self.terms) < 2:
            self.add_positions()

    def test(self) -> str:
        return self.seldom() if self.chance(0.25) else self.condition(self.random.choice(self.terms))

    @contextmanager
    def braces(self, header: str) -> Iterator[None]:
        self.lines.append(f"{header} {{")
        yield
        self.lines.append("}")

    @contextmanager
    def loop(self) -> Iterator[None]:
        """Of up to three turns."""
        turns = self.let(UNSIGNED, f"(unsigned){self.mixture([self.random.choice(self.terms)], UNSIGNED)} % 4")
        with self.braces(
            f"for (int {turns}_turn = 0; {turns}_turn < {self.random.choice([turns, turns, 2])}; {turns}_turn++)"
        ):
            self.terms.append(Term(f"{turns}_turn", INT))
            yield
            if self.chance(0.3):
                self.lines.append(f"if ({self.test()}) {self.random.choice(['break;', RETURN])}")
            self.terms.pop()

    @contextmanager
    def sometimes(self, loops: bool = True) -> Iterator[None]:
        if self.chance(0.1):
            self.lines.append(f"if ({self.test()} && {self.test()}) {RETURN}")
        if self.chance(0.45):
            yield
            return
        with self.loop() if loops and self.chance(0.3) else self.braces(f"if ({self.test()})"):
            yield

    def add_scatter(self, element: Element, owned: bool = False) -> Scatter:
        self.scatters.append(Scatter(self, element, owned))
        return self.scatters[-1]

    def add_updates(self) -> None:
        scatter = self.add_scatter(self.element(*COUNTERS, *INTEGERS, FLOAT, DOUBLE))
        for _ in range(self.random.choice([1, 1, 2])):
            with self.sometimes():
                scatter.add_update()

    def push(self, stream: Parameter, value: str = "") -> None:
        element = stream.type
        if not value:
            parts = [
                (path, self.mixture(self.random.sample(self.terms, min(len(self.terms), 2)), scalar))
                for path, scalar in element.members
            ]
            listed = ", ".join(f"{path} = {part}" for path, part in parts)
            value = f"(({element.name}){{{listed}}})" if isinstance(element, Struct) else parts[0][1]
        plain = f"append_to(&{stream.name}_new, &pushed, ({element.name}[]){{{value}}});"
        self.lines.append(either(f"push({stream.name}, {value});", plain))

    def add_pushes(self, element: Element) -> None:
        """Up to four for each element."""
        stream, kind = self.add("append", element), self.random.choice(["one", "one", "either", "two", "loop", "loop"])
        self.pushes_once = kind in ("one", "either")
        if kind == "either":
            first, second = self.test(), self.test()  # either may need statements before it
            with self.braces(f"if ({first})"):
                self.push(stream)
            with self.braces(f"else if ({second})"):
                self.push(stream)
            return
        if kind == "loop":
            with self.loop(), self.sometimes(loops=False):
                self.push(stream)
        for _ in range({"one": 1, "two": 2}.get(kind, self.random.randint(0, 1))):
            with self.sometimes(loops=False):
                self.push(stream)

    def add_frontier(self) -> None:
        """As in a search of a graph: whoever reaches a place first pushes it."""
        scatter, stream = (
            self.add_scatter(self.random.choice(INTEGERS)),
            self.add("append", self.random.choice(INTEGERS)),
        )
        self.pushes_once = False
        with self.sometimes():
            won, number = scatter.add_claim()
            with self.braces(f"if ({won})"):
                self.push(stream, number)

    def build(self, features: list[str]) -> IrregularKernel:
        self.add_inputs()
        if "owned" in features:
            self.terms += self.add_scatter(self.element(*COUNTERS, *INTEGERS), owned=True).add_exchanges()
        for feature in self.random.sample(features, len(features)):
            self.add_feature(feature, unordered="owned" in features)
        self.random.shuffle(self.parameters)
        body = self.finish().body if any(p.assigned for p in self.parameters) else "\n".join(self.lines)
        return IrregularKernel(
            self.name,
            self.rank,
            self.parameters,
            body,
            either("\n".join(self.helpers), ""),
            {scatter.parameter.name: scatter for scatter in self.scatters},
            self.pushes_once,
            unordered=bool({"owned", "frontier"} & {*features}),
        )

    def add_feature(self, feature: str, unordered: bool) -> None:
        if feature == "scan":
            self.add_scan(self.element(*COMPOSABLE))
        elif feature == "scatter":
            self.add_updates()
        elif feature == "append":
            self.add_pushes(self.random.choice(INTEGERS) if unordered else self.element())
        elif feature == "frontier":
            self.add_frontier()
        elif feature == "reduce":
            result = self.element()
            self.add_reduction(result if isinstance(result, Scalar) else FLOAT)
        elif feature == "out":
            self.add("out", self.element())


def flattened(handle: Handle) -> str:
    return either(f"streamReshape({handle.name}, streamLength({handle.name}))", f"flattened({handle.name})")


def sort(keys: Element, *arguments: str) -> str:
    return f"{either('streamSort(', f'SORT({keys.name}, ')}{', '.join(arguments)});"


class IrregularChain(Chain):
    long_rows = True

    def next_kernel(self) -> Kernel:
        kernel = self.kernel = super().next_kernel()
        self.preparations: list[str] = []
        self.appended: Handle | None = None
        if any(scan.inexact for scan in kernel.having("scan")):
            self.domain = "WHOLE"
        return kernel

    def of_rank(self, element: Element, role: str, rank: int, taken: list[Handle]) -> Handle:
        known = [h for h in self.in_scope(element, role) if h.rank == rank and h not in taken]
        return self.random.choice(known) if known and self.chance(0.7) else self.parameter(element, role, rank)

    def scatter_argument(self, scatter: Scatter, taken: list[Handle], last: bool) -> str:
        element = scatter.parameter.type
        if scatter.rank == self.rank and self.chance(0.65):
            handle = self.target(
                scatter.parameter, self.random.choice(["WHOLE"] * 4 + ["SECOND", "KEPT", "ONE"]), taken, last
            )
            argument = self.spelled(handle, self.domain)
        else:
            handle = self.of_rank(element, "ANY", scatter.rank, taken)
            argument = handle.name
        taken.append(handle)
        if scatter.sums_reals or self.chance(0.15):
            listed = ", ".join(f"{path} = {self.random.choice([0, 0, 1])}" for path, _ in element.members)
            value = self.value(element, f"(({element.name}){{{listed}}})" if isinstance(element, Struct) else "0")
            self.preparations.append(either(f"streamFill({argument}, {value});", f"assign({argument}, {value});"))
        return argument

    def append_argument(self, stream: Parameter, taken: list[Handle], last: bool) -> str:
        """A stream of the domain's size may be one that the call reads."""
        shape, fits = "SECOND" if self.domain == "SECOND" else "WHOLE", self.kernel.pushes_once
        temporaries = [h for h in self.in_scope(stream.type, shape) if self.is_temporary(h) and h not in taken]
        if fits and temporaries and self.rank > 1 and self.chance(0.6):
            taken.append(self.random.choice(temporaries))
            self.appended = Handle(flattened(taken[-1]), stream.type, shape, 1)
            return self.appended.name
        if fits and self.rank == 1 and self.chance(0.6):
            self.appended = self.target(stream, shape, taken, last)
        else:
            self.appended = self.of_rank(stream.type, "ROOM", 1, taken)
        taken.append(self.appended)
        return self.appended.name

    def is_temporary(self, handle: Handle) -> bool:
        return handle in self.locals and handle not in self.origin

    def stream_argument(self, parameter: Parameter, taken: list[Handle], last: bool) -> str:
        if parameter.mode == "scatter":
            return self.scatter_argument(self.kernel.scatters[parameter.name], taken, last)
        if parameter.mode == "append":
            return self.append_argument(parameter, taken, last)
        if parameter.inexact:
            return self.parameter(parameter.type, "ROUGH").name
        rooms = self.in_scope(parameter.type, "ROOM")
        if parameter.mode == "in" and rooms and self.rank == 1 and self.domain == "WHOLE" and self.chance(0.5):
            return self.random.choice(rooms).view(["0, n[0]"])
        return super().stream_argument(parameter, taken, last)

    def call(self, kernel: Kernel, arguments: list[str]) -> str:
        statements = [*self.preparations, super().call(kernel, arguments)]
        if self.appended and (kernel.unordered or self.chance(0.85)):
            count, element = self.variable(LONG), self.appended.type
            statements[-1] = f"{count} = {statements[-1]}"
            if kernel.unordered or (isinstance(element, Scalar) and self.chance(0.15)):
                statements.append(sort(element, self.appended.view([f"0, {count}"])))
        return statements[0] if len(statements) == 1 else "\n".join(["{", *statements, "}"])

    def line(self, element: Element, other: Handle | None = None) -> tuple[Handle, str]:
        """A stream of rank 1 that is as long as the domain."""
        known = [h for h in self.in_scope(element, "WHOLE") if other not in (h, self.origin.get(h))]
        known = [h for h in known if h not in self.origin and (self.rank == 1 or self.is_temporary(h))]
        if known and self.chance(0.5):
            handle = self.random.choice(known)
            return handle, handle.name if self.rank == 1 else flattened(handle)
        handle = self.of_rank(element, "LINE", 1, [other] if other else [])
        return handle, handle.name

    def add_sort(self) -> None:
        """Each pair of types is compiled apart, so they are few."""
        elements = [parameter.type for parameter in self.random.choice(self.choices).parameters]
        key_type = next((element for element in elements if isinstance(element, Scalar)), DOUBLE)
        keys, argument = self.line(key_type)
        values = [self.line(elements[-1], keys)[1]] if self.chance(0.7) else []
        self.add_line(sort(key_type, argument, *values))

    def add_call(self, last: bool) -> None:
        super().add_call(last)
        if self.chance(0.15):
            self.add_sort()


def draw_features(random: Random, first: str) -> list[str]:
    """A kernel has at most one append."""
    others = ["scan", "scatter", "scatter", "append", "reduce", "reduce", "out"]
    features = [first, *random.sample(others, random.choice([0, 0, 1, 1, 2, 3]))]
    features += [random.choice(["out", "reduce", "scan"])] if first == "owned" else []
    return [first, *(f for f in features[1:] if f != "append" or first not in ("append", "frontier"))]


def draw_sequences(random: Random) -> list[Sequence]:
    rank, elements = random.choice([1, 1, 1, 2, 2, 3, 4]), [draw_element(random, 0.15), draw_element(random, 0.3)]
    kinds = ["scan", "scatter", "append", random.choice(["scan", "scatter"]), random.choice(["owned", "frontier"])]
    kernels = [draw_ordinary_kernel(random, "ordinary", rank, elements, random.choice(["map", "stencil"]))]
    for number, kind in enumerate(kinds):
        builder = IrregularBuilder(random, f"{kind}_kernel{number}", rank, elements)
        kernels.append(builder.build(draw_features(random, kind)))
    return [IrregularChain(random, f"irregular{number}", kernels) for number in range(4)]

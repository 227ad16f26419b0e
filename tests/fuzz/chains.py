"""Runs of calls that could be fused, among the things that must prevent it or survive it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random

from elements import FLOAT, Element, Scalar, draw_element
from kernels import Kernel, KernelBuilder, Parameter
from sequences import Handle, Sequence, rotation
from twin_text import either


def draw_kernel(random: Random, name: str, rank: int, elements: list[Element], kind: str) -> Kernel:
    """`kind` is map, stencil or reduce. The first of `elements` is the commonest, so that calls can be chained."""
    builder = KernelBuilder(random, name, rank)

    def element() -> Element:
        return elements[0] if builder.chance(0.75) else random.choice(elements)

    if builder.chance(0.45):
        builder.add("value", element())
    if kind == "stencil" or builder.chance(0.1):
        builder.add_stencil(element(), random.choice([0, 1, 1, 2]))
    for _ in range(random.choice([0, 1] if kind == "stencil" else [0, 1, 1, 1, 1, 2, 2])):
        builder.add("in", element())
    for _ in range(random.choice([0, 0, 1] if kind == "reduce" else [1, 1, 1, 2])):
        builder.add(random.choice(["out", "out", "out", "inout"]), element())
    if all(parameter.mode in ("value", "gather") for parameter in builder.parameters):
        builder.add("shape" if builder.terms and builder.chance(0.3) else "in", element())
    for _ in range(random.choice([1, 1, 2]) if kind == "reduce" else 0):
        result = element()
        builder.add_reduction(result if isinstance(result, Scalar) else FLOAT)
    if builder.chance(0.25) or not builder.terms:
        builder.add_positions()
    return builder.finish()


class Chain(Sequence):
    def __init__(self, random: Random, name: str, kernels: list[Kernel]) -> None:
        super().__init__(random, name, kernels[0].rank, most_repeats=3)
        self.choices = kernels
        self.locals: list[Handle] = []  # in scope
        self.origin: dict[Handle, Handle] = {}  # of each second handle on a stream
        self.allocated: list[Handle] = []  # by this block, and not yet freed
        self.unread: list[Handle] = []  # written, and so far not read
        self.carried: Handle | None = None  # from one trip of a loop to the next
        self.domain = "WHOLE"
        self.run_start = 0  # declarations go before the current run of calls, and so do not break it
        self.parameter(kernels[0].having("out", "inout")[0].type)
        self.add_statements(random.randint(3, 6), depth=2)

    # Handles

    def in_scope(self, element: Element | None = None, *roles: str) -> list[Handle]:
        handles = [h for h in self.parameters + self.locals if h.role not in ("UNORDERED", "ROUGH")]
        return [h for h in handles if element in (None, h.type) and (not roles or h.role in roles)]

    def introduce(self, handle: Handle, declaration: str) -> Handle:
        self.lines.insert(self.run_start, declaration)
        self.run_start += 1
        self.locals.append(handle)
        return handle

    def temporary(self, element: Element, role: str) -> Handle:
        handle, allocated = Handle(self.fresh("t"), element, role, self.rank), self.chance(0.3)
        if allocated:
            self.allocated.append(handle)
        return self.introduce(handle, self.declare(handle, allocated))

    def second_handle(self, handle: Handle, role: str, text: str) -> Handle:
        alias = Handle(self.fresh("h"), handle.type, role, self.rank)
        self.origin[alias] = self.origin.get(handle, handle)
        return self.introduce(alias, f"{alias.declaration()} = {text};")

    def spelled(self, handle: Handle, role: str) -> str:
        """The argument: the handle, another on the same stream, or a view with the call's smaller domain."""
        if role == "INNER" and handle.role == "WHOLE":
            view = handle.view([f"INSET(n[{d}], {self.random.choice([0, 1, 1, 1, 2])})" for d in range(self.rank)])
            return self.second_handle(handle, role, view).name if self.chance(0.6) else view
        if self.chance(0.08):
            whole_view = handle.view([f"0, {handle.extent(d)}" for d in range(self.rank)])
            return self.second_handle(handle, handle.role, self.random.choice([handle.name, whole_view])).name
        return handle.name

    def source(self, element: Element, *roles: str) -> Handle:
        known = self.in_scope(element, *roles)
        waiting = [handle for handle in self.unread if handle in known]
        if waiting and self.chance(0.85):
            self.unread.remove(waiting[-1])
            return waiting[-1]
        if known and self.chance(0.5 if len(known) < 4 else 0.95):
            return self.random.choice(known)
        return self.parameter(element, roles[0])

    def target(self, parameter: Parameter, role: str, taken: list[Handle], last: bool) -> Handle:
        """`taken` is what the call already writes. A block's last call writes where the caller can see it."""
        known = [h for h in self.in_scope(parameter.type, role) if h not in taken and h not in self.origin]
        if parameter.mode == "inout" and not taken:
            return self.source(parameter.type, role)
        if self.carried in known and self.chance(0.7):
            return self.carried
        if not last and parameter.mode != "inout" and self.chance(0.55):
            return self.temporary(parameter.type, role)
        known = [handle for handle in known if handle in self.parameters or not last]
        if known and self.chance(0.5 if len(known) < 4 else 0.95):
            return self.random.choice(known)
        return self.parameter(parameter.type, role)

    # Calls

    def value_argument(self, element: Element, first: bool) -> str:
        variables = [name for name, other in self.variables if other == element]
        if any(handle in self.unread for handle in self.in_scope(element, "ONE")) or self.chance(0.15):
            return self.source(element, "ONE").name
        if variables and self.chance(0.6):
            return self.value(element, variables[-1])
        if self.chance(0.15):
            return self.value(element, self.get(self.source(element, "WHOLE")))
        return self.changing_value(element, "tick++") if first and self.chance(0.3) else self.value(element)

    def result_argument(self, result: Parameter, kept: bool, taken: list[Handle], last: bool) -> str:
        if self.chance(0.1):
            return self.pointer(result, None)
        if not kept and (result.inexact or self.chance(0.5)):
            return self.pointer(result, self.variable(result.type, result.inexact))
        if result.inexact:
            return self.parameter(result.type, "UNORDERED").name
        taken.append(self.target(result, "KEPT" if kept else "ONE", taken, last))
        return taken[-1].name

    def next_kernel(self) -> Kernel:
        waiting = {handle.type for handle in self.unread[-2:]}
        readers = [k for k in self.choices if any(p.type in waiting for p in k.having("in", "inout", "gather"))]
        unused = [k for k in self.choices if k.name not in self.kernels]
        kernel = self.random.choice(readers * 3 + [k for k in unused if k in readers] * 6 + self.choices)
        if self.chance(0.2):
            self.domain = self.random.choice(["WHOLE", "WHOLE", "INNER", "SECOND"])
        return kernel

    def stream_argument(self, parameter: Parameter, taken: list[Handle], last: bool) -> str:
        shape = "SECOND" if self.domain == "SECOND" else "WHOLE"
        if parameter.mode == "gather":
            handle = self.source(parameter.type, shape, "WHOLE", "SECOND", "INNER", "KEPT", "ONE")
        elif parameter.written:
            handle = self.target(parameter, shape, taken, last)
            taken += [handle, self.origin.get(handle, handle)]
        else:
            handle = self.source(parameter.type, shape, self.domain)
        return self.spelled(handle, self.domain)

    def add_call(self, last: bool) -> None:
        kernel = self.next_kernel()
        kept = self.domain == "WHOLE" and self.chance(0.35)
        arguments: list[str] = []
        taken: list[Handle] = []
        for parameter in kernel.parameters:
            if parameter.mode == "value":
                arguments.append(self.value_argument(parameter.type, first=not arguments))
            elif parameter.mode == "reduce":
                arguments.append(self.result_argument(parameter, kept, taken, last))
            else:
                arguments.append(self.stream_argument(parameter, taken, last))
        self.unread = [handle for handle in self.unread if handle not in taken] + list(dict.fromkeys(taken))
        self.lines.append(("if (repeats > 1) " if self.chance(0.05) else "") + self.call(kernel, arguments))

    # Other statements

    def free(self, handle: Handle) -> str:
        self.allocated.remove(handle)
        self.locals = [other for other in self.locals if handle not in (other, self.origin.get(other))]
        return either(f"streamFree({handle.name});", "")

    def swap(self) -> str:
        """Of parameters only: a temporary's handle must not outlive it."""
        first = self.random.choice(self.parameters)
        alike = [h for h in self.parameters if h != first and replace(h, name=first.name) == first]
        aliased = set(self.origin.values())
        alike = [handle for handle in alike if handle not in aliased and first not in aliased]
        return rotation([first, self.random.choice(alike)]) if alike else ""

    def add_interruption(self) -> None:
        handle = self.random.choice(self.in_scope(None, "WHOLE"))
        kind = self.random.choice(["fill", "copy", "copy", "set", "get", "get", "swap", "free", "free"])
        if kind == "fill":
            statement = self.fill(handle, self.spelled(handle, self.random.choice(["WHOLE", "INNER"])))
        elif kind == "copy":
            role, source = self.random.choice(["WHOLE", "INNER"]), self.source(handle.type, "WHOLE")
            statement = self.copy(self.spelled(handle, role), self.spelled(source, role))
        elif kind == "set":
            statement = self.set(handle)
        elif kind == "get":
            statement = f"{self.variable(handle.type)} = {self.get(handle)};"
        elif kind == "free" and self.allocated:
            statement = self.free(self.allocated[0])
        else:
            statement = self.swap()
        self.add_line(statement)

    def add_line(self, text: str) -> None:
        self.lines.append(text)
        self.run_start = len(self.lines)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        outer_locals, outer_allocated = self.locals[:], self.allocated
        self.allocated = []
        self.add_line(opening)
        yield
        self.add_line("}")
        self.locals, self.allocated = outer_locals, outer_allocated

    def add_loop(self) -> None:
        """Its first call is likely to read a temporary that only the trip before has written."""
        element = self.random.choice(self.random.choice(self.choices).shaped()).type
        carried, trip = self.temporary(element, "WHOLE"), self.fresh("trip")
        self.unread.append(carried)
        with self.block(f"for (long {trip} = 0; {trip} < repeats; {trip}++) {{"):
            self.add_statements(self.random.randint(3, 4), 0, carried)
            self.lines += self.checks()

    def add_statements(self, calls: int, depth: int, carried: Handle | None = None) -> None:
        for number in range(calls):
            if number and self.chance(0.18):
                self.add_interruption()
            if self.chance(0.1):
                self.run_start = len(self.lines)
            if depth and self.chance(0.12):
                self.add_loop()
            elif depth and self.chance(0.1):
                with self.block("{"):
                    self.add_statements(self.random.randint(2, 3), depth - 1)
            self.carried = carried if 0 < number < calls - 1 else None
            self.add_call(last=number == calls - 1)
        # A late look at a temporary that seemed dead.
        temporaries = [handle for handle in self.locals if handle.role != "INNER"]
        if temporaries and self.chance(0.3):
            handle = self.random.choice(temporaries)
            self.add_line(self.copy(self.parameter(handle.type, handle.role).name, handle.name))
        for handle in self.allocated[:]:
            self.add_line(self.free(handle))


def draw_sequences(random: Random) -> list[Sequence]:
    """Few kernels in many orders, since kernels are what takes time to compile."""
    rank, elements = random.choice([1, 1, 2, 2, 2, 3, 3, 4]), [draw_element(random, 0.1), draw_element(random)]
    kinds = ["map", "map", "map", "stencil", "reduce", "reduce"]
    kernels = [draw_kernel(random, f"{kind}{n}", rank, elements, kind) for n, kind in enumerate(kinds)]
    return [Chain(random, f"chain{number}", kernels) for number in range(5)]

"""The rows of the table: each one's problem, its peers, and the speed that SPRAT aims for against them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Processor = Literal["cpu", "gpu"]
Arithmetic = Literal["usual", "strict", "fast"]  # usual: SPRAT is strict, and a peer does as it does by default


@dataclass(frozen=True)
class Peer:
    title: str
    system: str
    problem: str = ""  # where it has its own for the row's


OPENMP, OPENMP_FUSED = Peer("OpenMP", "openmp"), Peer("OpenMP fused", "openmp", "chain_fused")
HALIDE, TAICHI = Peer("Halide", "halide"), Peer("Taichi", "taichi")
CUDA, CUDA_FUSED = Peer("CUDA", "cuda"), Peer("CUDA fused", "cuda", "chain_fused")
CUDA_GRAPH, COPY = Peer("CUDA graph", "cuda", "jacobi_graph"), Peer("device copy (bandwidth)", "cuda", "copy")
CUB, PARALLEL_SORT = Peer("CUB", "cuda"), Peer("GNU parallel sort", "openmp")
TORCH, JAX = Peer("PyTorch", "torch"), Peer("JAX", "jax")


@dataclass(frozen=True)
class Race:
    """SPRAT's speed over that of the fastest of some peers."""

    peers: tuple[Peer, ...]
    target: float | None
    bytes_ratio: float = 1  # SPRAT's traffic over the peer's, where bandwidths are compared
    same_answer: bool = True


def against(*peers: Peer, target: float | None = None) -> Race:
    return Race(peers, target)


@dataclass(frozen=True)
class Row:
    processor: Processor
    name: str
    title: str
    problem: str
    size: int
    races: list[Race]
    count: int = 1
    one_call: bool = False  # the time is that of one of the `count` calls
    fusion: bool = True
    arithmetic: Arithmetic = "usual"
    tolerance: float = 1e-5
    most_seconds: float | None = None  # a target for SPRAT's own time

    @property
    def key(self) -> str:
        return f"{self.processor}/{self.name}"


# A size and a count for each problem that check its answer in a moment.
SMALL = {
    "saxpy": (1 << 14, 10),
    "sum": (1 << 16, 10),
    "chain": (1 << 18, 1),
    "jacobi": (128, 16),
    "heat": (48, 8),
    "mandelbrot": (256, 1),
    "black_scholes": (1 << 14, 1),
    "n_body": (512, 1),
    "matrix_product": (128, 1),
    "sparse_rows": (1 << 13, 1),
    "lu": (96, 1),
    "fluid": (96, 20),
    "scan": (1 << 16, 1),
    "compact": (1 << 16, 1),
    "histogram": (1 << 16, 1),
    "skewed_histogram": (1 << 16, 1),
    "sort": (1 << 16, 1),
}


def one_pass(on: Processor, name: str, title: str, problem: str, size: int, *races: Race) -> Row:
    """A call that makes its own pass over memory, which fusion would share among the calls of a round."""
    return Row(on, name, title, problem, size, list(races), count=10, one_call=True, fusion=False)


def arithmetic_rows(on: Processor, strict: list[list[Race]], fast: Race) -> list[Row]:
    options, bodies = (22, 8192) if on == "cpu" else (26, 65536)
    # With each problem, how far answers may differ: strict ones only by the digest's order and by exp and log.
    problems = [
        ("mandelbrot", "Mandelbrot, 2048 x 2048", 2048, 1e-9, 1e-3),
        ("black_scholes", f"Black-Scholes, 2^{options} options", 1 << options, 1e-5, 1e-4),
        ("n_body", f"n-body, {bodies} bodies", bodies, 1e-9, 1e-4),
    ]
    rows = []
    for (problem, title, size, close, loose), races in zip(problems, strict):
        name = problem.replace("_", "-")
        rows += [
            Row(on, f"{name}-strict", f"{title}, strict", problem, size, races, arithmetic="strict", tolerance=close),
            Row(on, f"{name}-fast", f"{title}, fast maths", problem, size, [fast], arithmetic="fast", tolerance=loose),
        ]
    return rows


def jacobi(on: Processor, side: int, *races: Race) -> Row:
    return Row(on, f"jacobi-{side}", f"48 Jacobi sweeps, {side} x {side}", "jacobi", side, list(races), count=48)


def heat(on: Processor, *races: Race) -> Row:
    return Row(on, "heat", "3-D heat, 512 cubed, 16 steps", "heat", 512, list(races), count=16)


def chain(on: Processor, *races: Race) -> Row:
    return Row(on, "chain", "Four kernels and a sum, 2^27 floats", "chain", 1 << 27, list(races))


def fluid(on: Processor, side: int, steps: int, by_hand: Peer) -> Row:
    title = f"Fluid, {side} x {side}, {steps} steps of 48 sweeps"
    return Row(on, f"fluid-{side}", title, "fluid", side, [against(by_hand, target=1.5)], count=steps, tolerance=1e-3)


def matrix_product(on: Processor, order: int, *races: Race) -> Row:
    return Row(on, "matrix-product", f"Matrix product, order {order}", "matrix_product", order, list(races))


def sparse_rows(on: Processor, *races: Race) -> Row:
    return Row(on, "sparse-rows", "Sparse rows, 2^21 of 1 to 31 entries", "sparse_rows", 1 << 21, list(races))


def irregular_rows(on: Processor, power: int, peer: Peer, sorter: Peer, target: float) -> list[Row]:
    size, race = 1 << power, against(peer, target=target)
    return [
        one_pass(on, "scan", f"Scan, 2^{power} floats", "scan", size, race),
        one_pass(on, "compact", f"Compaction of half of 2^{power} floats", "compact", size, race),
        one_pass(on, "histogram", f"Histogram of 2^{power} bytes, uniform", "histogram", size, race),
        one_pass(on, "skewed", f"Histogram of 2^{power} bytes, 90% in one bin", "skewed_histogram", size, race),
        Row(on, "sort", f"Sort, 2^{power} 32-bit keys", "sort", size, [against(sorter, target=target)], tolerance=1e-9),
    ]


SAXPY, SWEEP, SMALL_CALL = "saxpy, 2^{} floats", "One Jacobi sweep, 8192 x 8192", "One call on 16 elements"
ROWS = [
    jacobi("gpu", 8192, against(CUDA, TORCH, JAX, target=2.5)),
    jacobi("gpu", 256, against(CUDA, target=2), against(CUDA_GRAPH, TORCH, JAX)),
    heat("gpu", against(CUDA, TORCH, JAX, target=1.3)),
    chain("gpu", against(CUDA, target=2), against(CUDA_FUSED, TORCH, JAX, target=0.95)),
    *arithmetic_rows("gpu", [[against(CUDA, target=0.9)]] * 3, against(CUDA, TORCH, JAX, target=0.9)),
    fluid("gpu", 256, 100, CUDA),
    fluid("gpu", 4096, 50, CUDA),
    one_pass(
        "gpu", "saxpy", SAXPY.format(28), "saxpy", 1 << 28, against(CUDA, target=1), Race((COPY,), 0.9, 1.5, False)
    ),
    one_pass("gpu", "sum", "Sum, 2^28 floats", "sum", 1 << 28, Race((COPY,), 0.9, 0.5)),
    one_pass("gpu", "sweep", SWEEP, "jacobi", 8192, against(CUDA, target=1)),
    Row("gpu", "lu", "LU, order 4096", "lu", 4096, [against(CUDA, target=1)]),
    matrix_product("gpu", 2048, against(CUDA), against(TORCH, JAX)),
    sparse_rows("gpu", against(CUDA, TORCH)),
    *irregular_rows("gpu", 28, CUB, CUB, 0.8),
    jacobi("cpu", 8192, against(OPENMP, target=2), against(HALIDE, TAICHI, target=1)),
    jacobi("cpu", 256, against(OPENMP, HALIDE, TAICHI, target=1)),
    heat("cpu", against(OPENMP, target=1.3), against(HALIDE, TAICHI)),
    chain("cpu", against(OPENMP, target=2), against(OPENMP_FUSED, HALIDE, TAICHI, target=0.95)),
    *arithmetic_rows(
        "cpu",
        [[against(OPENMP, target=target), against(HALIDE, TAICHI)] for target in (4, 3, 2)],
        against(OPENMP, HALIDE, TAICHI, target=0.95),
    ),
    fluid("cpu", 256, 100, OPENMP),
    fluid("cpu", 4096, 4, OPENMP),
    Row("cpu", "call", SMALL_CALL, "saxpy", 16, [against(OPENMP)], count=100_000, one_call=True, most_seconds=0.5e-6),
    one_pass("cpu", "saxpy", SAXPY.format(26), "saxpy", 1 << 26, against(OPENMP, target=0.95)),
    one_pass("cpu", "sweep", SWEEP, "jacobi", 8192, against(OPENMP, target=0.95)),
    matrix_product("cpu", 1024, against(OPENMP, HALIDE)),
    sparse_rows("cpu", against(OPENMP, TAICHI)),
    *irregular_rows("cpu", 26, OPENMP, PARALLEL_SORT, 1),
]

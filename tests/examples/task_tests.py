"""The samples that are made of tasks and variants."""

import random
from pathlib import Path
from typing import ClassVar

from lu_tests import array_file, exact_log10_determinant
from sample_case import SampleCase

TABLE_IV = Path(__file__).resolve().parents[2] / "examples/qr/simulated-2011.toml"


def weighted_products():
    """What `product` prints. Its matrices repeat every seven rows and columns, and so do their products."""
    def count(length, period):
        return [len(range(first, length, period)) for first in range(period)]

    total = 0
    for seed in range(30):
        product = [[sum(times * ((2 * i + k) % 7 - 3) * ((k * seed + j) % 7 - 3)
                        for k, times in enumerate(count(1030, 7)))
                    for j in range(7)] for i in range(7)]
        total += sum(rows * columns * product[i % 7][j % 7] * (i % 5 + j % 3)
                     for i, rows in enumerate(count(1000, 35)) for j, columns in enumerate(count(1100, 21)))
    return total


class Results:
    settings: ClassVar = {}

    def test_blocked_lu_matches_exact_arithmetic(self):
        generator = random.Random(1)
        for order, width in [(1, 1), (7, 2), (33, 8), (33, 50)]:
            with self.subTest(order=order, width=width):
                rows = [[generator.randint(-99, 99) * (i != j) + (order == 1) for j in range(order)]
                        for i in range(order)]
                (self.folder / "m.mtx").write_text(array_file(rows))
                summary = self.succeed(f"lu --block {width} m.mtx", **self.settings).summary
                self.assertAlmostEqual(float(summary["log10-determinant"]), exact_log10_determinant(rows), delta=1e-6)
                self.assertLess(float(summary["residual"]), 1e-14)

    def test_blocked_lu_is_as_accurate_as_unblocked(self):
        plain = self.succeed("lu --size 1200", policy="cpu").summary
        for width in (100, 700):
            blocked = self.succeed(f"lu --size 1200 --block {width} --repeat 2", **self.settings).summary
            self.assertAlmostEqual(float(blocked["log10-determinant"]), float(plain["log10-determinant"]), delta=1e-5)
            self.assertLess(float(blocked["residual"]), 4 * float(plain["residual"]))

    def test_qr_keeps_the_gram_matrix(self):
        for tiles, side in [(1, 1), (3, 1), (1, 37), (6, 130)]:
            with self.subTest(tiles=tiles, side=side):
                summary = self.succeed(f"qr --tiles {tiles} --side {side}", **self.settings).summary
                self.assertLess(float(summary["residual"]), 1e-14)

    def test_product(self):
        self.assertEqual(int(self.succeed("product", **self.settings).summary["total"]), weighted_products())


class TaskResults(Results, SampleCase):
    settings: ClassVar = {"threads": "3"}

    def test_blocked_lu_finds_a_singular_matrix(self):
        (self.folder / "m.mtx").write_text(array_file([[1, 2, 3], [2, 4, 6], [1, 2, 4]]))
        self.refuse("lu --block 2 m.mtx", "singular")


class TasksOnGpu(Results, SampleCase):
    settings: ClassVar = {"policy": "gpu"}

    def setUp(self):
        super().setUp()
        if not Path("/dev/nvidiactl").exists():
            (self.fail if self.options.gpu else self.skipTest)("this machine has no NVIDIA GPU")

    def succeed(self, command, profile="", **settings):
        run = super().succeed(command, profile, **settings)
        if settings["policy"] == "gpu":
            self.assertEqual(run.calls("cpu"), 0)
        return run

    def test_the_cpu_and_the_gpu_work_on_one_factorisation(self):
        for command in ("lu --size 3000 --block 64", "qr --tiles 16 --side 128"):
            run = self.succeed(command, policy="heft", objective="time")
            self.assertLess(float(run.summary["residual"]), 1e-13)
            tasks = [kernel for kernel in run.report["kernels"] if "variants" in kernel]
            self.assertTrue(all(any(kernel["calls"][device] for kernel in tasks) for device in ("cpu", "gpu0")))


class SimulatedQr(SampleCase):
    def factor(self, policy, gpus):
        run = self.succeed("qr --tiles 30 --side 16", TABLE_IV.read_text().replace("count = 4", f"count = {gpus}"),
                           policy=policy)
        self.assertLess(float(run.summary["residual"]), 1e-14)
        return run

    def test_four_gpus_and_then_the_cpu_each_help(self):
        four = self.factor("gpu", 4).report["seconds"]
        self.assertGreater(self.factor("gpu", 1).report["seconds"] / four, 3.5)
        for policy in ("heft", "auto"):
            run = self.factor(policy, 4)
            self.assertLess(run.report["seconds"], 0.9 * four)
            on_cpu = {kernel["name"]: kernel["calls"]["cpu"] for kernel in run.report["kernels"]}
            self.assertGreater(on_cpu["geqrt"] + on_cpu["tsqrt"], 0.7 * run.calls("cpu"))

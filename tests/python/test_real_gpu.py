"""A stencil on a real GPU, in a process where PyTorch or CuPy uses that GPU too.

Where there is no compiler, SPRAT_HEAT_LIBRARY names heat.sprat built with `spratc -shared`.
"""

import os
import subprocess
import sys
import unittest
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

# Each peer's array of ones on the GPU.
PEERS = {
    "torch": lambda: import_module("torch").ones(1000, 1000, device="cuda"),
    "cupy": lambda: import_module("cupy").ones((1000, 1000), "f4"),
}


def act(order):
    """Imports and first uses each of `order` in turn, and then uses them all by turns."""
    ones = []
    for name in order:
        if name in PEERS:
            ones.append(PEERS[name]())
            continue
        from support import HERE, np, relaxed, sprat

        heat = sprat.load(os.environ.get("SPRAT_HEAT_LIBRARY") or HERE / "heat.sprat")
        sprat.set_policy("gpu")
        expected, source = np.random.default_rng(6).random((2, 700, 900), np.float32)
        p, source_stream = sprat.Stream(expected), sprat.Stream(source)
        heat.relax(p, source_stream, p)
        expected = relaxed(expected, source)

    check = unittest.TestCase()
    for _ in range(20):
        products = [each @ each for each in ones]
        before, expected = expected, relaxed(expected, source)
        check.assertEqual(heat.relax(p, source_stream, p), abs(expected - before).max())
        check.assertRaisesRegex(sprat.CallError, "shapes differ", heat.relax, p, source_stream[1:], p)
        check.assertEqual([float(each[5, 7]) for each in products], [1000] * len(ones))
    result = p.numpy()
    heat.relax(result, source, result)
    np.testing.assert_array_equal(result, relaxed(expected, source))

    report = sprat.report()
    gpu = report["devices"][1]
    check.assertFalse(report["simulated"])
    check.assertEqual({name: n for name, n in report["kernels"][0]["calls"].items() if n}, {"gpu0": 22})
    check.assertEqual([gpu["bytes_in"] // source.nbytes, gpu["bytes_out"] // source.nbytes], [4, 2])
    heat.relax(p, source_stream, p, change=None)
    print("done")
    return p, ones


@unittest.skipUnless(any(Path("/dev").glob("nvidia[0-9]*")), "there is no GPU")
class RealGpu(unittest.TestCase):
    def run_in_order(self, *order):
        if absent := [name for name in order if name in PEERS and not find_spec(name)]:
            self.skipTest(f"{absent[0]} is not installed")
        done = subprocess.run([sys.executable, "-B", __file__, "act", *order], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "done\n", ""), done.stderr)

    def test_alone(self):
        self.run_in_order("sprat")

    def test_before_pytorch(self):
        self.run_in_order("sprat", "torch")

    def test_after_pytorch(self):
        self.run_in_order("torch", "sprat")

    def test_before_cupy(self):
        self.run_in_order("sprat", "cupy")

    def test_after_cupy(self):
        self.run_in_order("cupy", "sprat")

    def test_between_both(self):
        self.run_in_order("torch", "sprat", "cupy")


if __name__ == "__main__":
    if sys.argv[1:2] == ["act"]:
        still_on_the_gpu_at_exit = act(sys.argv[2:])
    else:
        unittest.main()

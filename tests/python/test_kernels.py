"""Kernels on NumPy arrays, against NumPy's own answers."""

import inspect
import pickle
import unittest

import numpy as np
import sprat
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from support import cases, relaxed

lib = cases()
BODY = np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "f4", 3)], align=True)


def ints(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def random_view(random, memory, shape):
    """Somewhere in `memory`, with its dimensions in any order, reversed or spaced."""
    order = random.permutation(len(shape)) if random.random() < 0.3 else np.arange(len(shape))
    steps = [random.choice([1, 1, 1, 1, -1, 2]) for _ in shape]
    outer = [shape[d] * abs(step) for d, step in zip(order, steps)]
    start = random.choice([0, 1, random.integers(100)])
    block = memory[start : start + np.prod(outer)].reshape(outer)
    return block[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))


class Arrays(unittest.TestCase):
    def test_a_stencil_in_place_has_numpys_bits(self):
        p, source = np.random.default_rng(1).random((2, 37, 53), np.float32)
        for _ in range(3):
            before, expected = p.copy(), relaxed(p, source)
            change = lib.relax(p, source, p)
            assert_array_equal(p, expected)
            self.assertIs(type(change), float)
            self.assertEqual(change, abs(expected - before).max())

    def test_any_strides_and_overlap_read_the_values_from_before(self):
        random = np.random.default_rng(2)
        for _ in range(600):
            memory = random.integers(-99, 99, 5000, np.int32)
            shape = tuple(random.integers(0, 5, random.integers(1, 5)))
            x, y, total = (random_view(random, memory, shape) for _ in range(3))
            before, answer = memory.copy(), 3 * x + y
            total[...] = answer
            expected = memory.copy()
            memory[:] = before
            lib.axpy(3, x, y, total)
            assert_array_equal(memory, expected)

    def test_a_gather_of_what_it_writes(self):
        for source, target in [(np.s_[:], np.s_[:]), (np.s_[1:], np.s_[:-1]), (np.s_[::2], np.s_[::2])]:
            x = ints(1000)
            expected = x.copy()
            expected[target] = np.roll(x[source], 1)
            lib.shift(x[source], x[target])
            assert_array_equal(x, expected)

    def test_inputs_may_be_read_only_broadcast_or_unaligned(self):
        unaligned = np.frombuffer(b"\0" + ints(2, 3).tobytes(), np.int32, offset=1).reshape(2, 3)
        total = np.empty((2, 3), np.int32)
        lib.axpy(10, unaligned, np.broadcast_to(ints(3), (2, 3)), total)
        assert_array_equal(total, 10 * ints(2, 3) + ints(3))

    def test_interleaved_outputs_do_not_overlap(self):
        both = np.ones(80, np.int32)
        lib.split(ints(40), both[0::2], both[1::2])
        assert_array_equal(both.reshape(40, 2).T, [ints(40) % 16, 1 + ints(40) // 16])

    def test_outputs_that_cannot_be_written_are_refused(self):
        x, frozen = ints(8), ints(8)
        frozen.flags.writeable = False
        for low, high, message in [
            (x[:4], x[3:7], "'low' and split's 'high' may both be written"),
            (x[:4], x[:4], "overlap"),
            (frozen[:4], x[:4], "'low' is written, but its array is read-only"),
            (as_strided(x, (4,), (0,)), x[4:], "overlap each other"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(sprat.CallError, message):
                lib.split(ints(4), low, high)
        assert_array_equal(x, ints(8))

    def test_nothing_is_converted(self):
        x = ints(4)
        for wrong, message in [
            (x.astype(np.int64), "takes elements of int32, but its argument has int64"),
            (x.astype(np.float32), "has float32"),
            (x.astype(">i4"), "has >i4"),
            (sprat.zeros(4, np.uint32), "has uint32"),
            ([0, 1, 2, 3], "not list"),
            (np.ma.array(x), "not MaskedArray"),
            (None, "not NoneType"),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex(TypeError, f"axpy's 'x' .*{message}", lib.axpy, 1, wrong, x, x)
                self.assertRaisesRegex(TypeError, f"axpy's 'sum' .*{message}", lib.axpy, 1, x, x, wrong)

    def test_a_wrong_shape_changes_nothing_and_leaves_nothing_lent(self):
        x, total = ints(4), ints(10)
        for target in (total[:5], total[::2]):
            with self.assertRaisesRegex(sprat.CallError, r"axpy: shapes differ: 'x' has shape .*4.*'sum' .*5"):
                lib.axpy(1, x, x, target)
        assert_array_equal(total, ints(10))
        self.assertRaisesRegex(sprat.CallError, "axpy's 'x'.*5", lib.axpy, 1, ints(1, 1, 1, 1, 1), x, x)
        lib.axpy(1, x, x, total[:4])
        assert_array_equal(total[:4], 2 * x)

    def test_structs_are_structured_dtypes(self):
        self.assertEqual(lib.push_bodies.dtypes["bodies"], BODY)
        bodies = np.zeros(6, BODY)
        bodies["mass"] = range(6)
        for by in [(1, 2, [1, 2, 3]), {"at": (1, 2, 3), "mass": 2, "tag": 1}, np.array((1, 2, [1, 2, 3]), BODY)[()]]:
            lib.push_bodies(bodies[::2], by)
        assert_array_equal(bodies["mass"], [0, 1, 16, 3, 32, 5])
        assert_array_equal(bodies["at"][:2], [[3, 6, 9], [0, 0, 0]])
        assert_array_equal(bodies["tag"][:2], [3, 0])
        for wrong in (np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "f4", 3)]), np.dtype([("a", "f8", 4)])):
            self.assertRaisesRegex(TypeError, "offsets", lib.push_bodies, np.zeros(6, wrong), (1, 2, [1, 2, 3]))
        self.assertRaisesRegex(TypeError, r"'by'.at takes a sequence of 3", lib.push_bodies, bodies, (1, 2, [1, 2]))


class Arguments(unittest.TestCase):
    def test_reductions_come_back_in_order(self):
        self.assertEqual(lib.summary(ints(3, 4), 0.5), (66, 5.5))
        self.assertEqual(lib.summary(ints(3, 4), 0.5, total=None), 5.5)
        self.assertEqual(lib.summary(ints(0), 1), (0, -np.inf))
        found = lib.least(np.array([5, 3, 9, 3], np.int32))
        self.assertEqual((found.min, found.index), (3, 1))
        self.assertEqual(pickle.loads(pickle.dumps(found)).index, 1)

    def test_reductions_into_arrays_and_streams(self):
        rows, most = np.empty((3, 1), np.int64), sprat.zeros((3, 1))
        self.assertIsNone(lib.summary(ints(3, 4), rows, 2.0, most))
        assert_array_equal(rows, ints(3, 4).sum(1, keepdims=True))
        assert_array_equal(most, [[6], [14], [22]])
        whole = np.array(0)
        self.assertEqual(lib.summary(ints(3, 4), 1, total=whole), 11)
        self.assertEqual(whole, 66)

    def test_a_value_may_be_a_stream_of_one_element(self):
        total = ints(4)
        lib.axpy(sprat.Stream(np.array([7], np.int32)), total, total, total)
        assert_array_equal(total, 8 * ints(4))

    def test_values_are_not_cut_to_fit(self):
        x = ints(4)
        self.assertRaisesRegex(TypeError, "axpy's 'a' takes an integer, not float", lib.axpy, 1.5, x, x, x)
        self.assertRaisesRegex(OverflowError, "cannot hold 2147483648", lib.axpy, 2**31, x, x, x)
        self.assertRaisesRegex(TypeError, "takes a real number, not str", lib.summary, x, "1")
        self.assertRaisesRegex(TypeError, "not complex", lib.summary, x, 1j)
        self.assertRaises(OverflowError, lib.count, x, 2)

    def test_a_void_stream_takes_any_shape(self):
        for domain in [(3, 5), 15, np.empty(15, complex), sprat.zeros((5, 3))]:
            self.assertEqual(lib.count(domain, self=np.True_), 15)

    def test_a_scan_a_scatter_and_an_append(self):
        x, sums, bins, odd = ints(10), ints(10), ints(3), ints(7)
        self.assertEqual(lib.sift(x, sums, bins, odd), 5)
        assert_array_equal(sums, np.cumsum(x))
        assert_array_equal(bins, ints(3) + np.bincount(x % 3))
        assert_array_equal(odd, [1, 3, 5, 7, 9, 5, 6])

    def test_keywords(self):
        self.assertEqual(lib.summary(lambda_=2, x=ints(4)), (6, 6.0))
        self.assertEqual(lib.summary(ints(4), **{"lambda": 2}), (6, 6.0))
        self.assertEqual(str(inspect.signature(lib.summary)), "(x, lambda_, total=<returned>, most=<returned>)")
        self.assertRaisesRegex(TypeError, "lacks an argument for 'lambda'", lib.summary, ints(4))
        self.assertRaisesRegex(TypeError, "has no parameter 'y'", lib.summary, ints(4), 1, y=2)
        self.assertRaisesRegex(TypeError, "was given 'x' twice", lib.summary, ints(4), 1, x=ints(4))
        self.assertRaisesRegex(TypeError, r"kernel least\(in stream<int32> x, .* 3 arguments", lib.least, 1, 2, 3)

    def test_static_names_are_not_exposed(self):
        self.assertIn("relax", dir(lib))
        self.assertIs(lib["relax"], lib.relax)
        with self.assertRaisesRegex(AttributeError, "no kernel or function 'hidden' that is not static"):
            lib.hidden(ints(1))


if __name__ == "__main__":
    unittest.main()

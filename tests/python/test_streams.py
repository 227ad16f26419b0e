"""Stream objects, against NumPy arrays that are treated in the same way."""

import copy
import gc
import pickle
import unittest

import numpy as np
import sprat
from numpy.testing import assert_array_equal
from support import SIMULATED, cases, run

lib = cases()


def random_key(random, shape):
    leading = random.integers(len(shape) + 1)
    key = [int(random.integers(-extent, extent)) for extent in shape[:leading]]
    key += [slice(*random.choice([None, None, *range(-7, 7)], 2)) for _ in shape[leading:]]
    if leading < len(shape) and random.random() < 0.3:
        key[random.integers(leading, len(shape))] = ...
    return tuple(key[: random.integers(len(key) + 1)] if random.random() < 0.2 else key)


class Streams(unittest.TestCase):
    def test_subscripts_follow_numpy(self):
        random = np.random.default_rng(3)
        for _ in range(100):
            model = random.integers(0, 99, random.integers(1, 6, random.integers(1, 5)), np.int32)
            stream = sprat.Stream(model)
            for turn in range(8):
                key = random_key(random, model.shape)
                self.assertEqual(np.shape(stream[key]), model[key].shape, key)
                assert_array_equal(stream[key], model[key])
                values = random.integers(0, 99, model[key].shape, np.int32)
                values = [turn, values, values.copy(order="F"), values][turn % 4]
                model[key] = values
                stream[key] = sprat.Stream(values) if turn % 4 == 3 and values.ndim else values
                assert_array_equal(stream.numpy(), model)

    def test_any_dimension_may_be_dropped_in_an_assignment(self):
        random = np.random.default_rng(5)
        for turn in range(150):
            model = random.integers(0, 99, random.integers(1, 5, random.integers(2, 5)), np.int32)
            stream = sprat.Stream(model)
            key = tuple(random.choice([0, -1, slice(None), slice(1, None)], model.ndim))
            wide = random.integers(0, 99, [extent + 1 for extent in model[key].shape], np.int32)
            inner = (slice(1, None),) * wide.ndim
            model[key] = turn if turn % 3 == 0 else wide[inner]
            stream[key] = [turn, wide[inner], sprat.Stream(wide)[inner] if inner else wide][turn % 3]
            assert_array_equal(stream.numpy(), model, str(key))
        with self.assertRaisesRegex(sprat.CallError, r"shape \(3,\), but its new values \(1, 3\)"):
            sprat.zeros((3, 4))[:, 0] = np.ones((1, 3))

    def test_comparing_with_a_number_is_not_quietly_false(self):
        stream, other = sprat.zeros(3), sprat.zeros(3)
        for compare in (lambda: stream == 0, lambda: stream != 0.0):
            self.assertRaisesRegex(TypeError, "cannot be compared", compare)
        assert_array_equal(stream == np.arange(3), [True, False, False])
        self.assertEqual([None, other, stream].index(stream), 2)
        self.assertEqual(len({stream, other, stream}), 2)

    def test_errors_name_nothing_of_the_c_interface(self):
        stream, freed = sprat.zeros((4, 5)), sprat.zeros(4, np.int32)
        freed.free()
        for mistake, start in [
            (lambda: stream.reshape(3, 3), "shape (3, 3) has length 9"),
            (lambda: sprat.zeros(-1), "extent -1 is negative"),
            (stream[1:].free, "this is a view"),
            (freed.numpy, "the stream has been freed"),
            (lambda: lib.least(freed), "least: the stream for"),
            (lambda: lib.least(np.ones((1,) * 5, np.int32)), "least's"),
            (lambda: sprat.set_policy("fast"), "unknown value 'fast'"),
        ]:
            with self.assertRaises(sprat.Error) as raised:
                mistake()
            self.assertTrue(str(raised.exception).startswith(start), raised.exception)
            self.assertNotRegex(str(raised.exception), r"(sprat|stream)[A-Z]|handle")

    def test_subscripts_that_no_view_can_follow(self):
        stream = sprat.zeros((3, 4))
        for key, message in [
            (3, "index 3 is out of range for dimension 0"),
            ((0, -5), "index -5"),
            ((0, 0, 0), "too many"),
            (np.s_[::2], "step of 1"),
            (np.s_[:, -1], "write 3:4"),
            ([0, 1], "integers, slices"),
            (True, "integers, slices"),
            (None, "integers, slices"),
        ]:
            with self.subTest(key):
                self.assertRaisesRegex(IndexError, message, stream.__getitem__, key)

    def test_every_element_type(self):
        record = np.dtype([("a", "i1"), ("b", "f8", (2, 2))], align=True)
        for dtype in [*"?bBhHiIlLqfd", record]:
            array = np.ones(3, dtype)
            stream = sprat.zeros(3, dtype)
            stream.fill(array[0])
            assert_array_equal(stream, array)
            self.assertEqual(stream[1], (1, ((1, 1), (1, 1))) if dtype is record else 1)
        for dtype in ["f2", "c8", "O", "S4", ">f4", "M8[s]", [("a", "O")]]:
            self.assertRaisesRegex(TypeError, "cannot hold", sprat.zeros, 3, dtype)

    def test_wrong_shapes(self):
        for shape in [(), -1, (1, 1, 1, 1, 1)]:
            self.assertRaises(sprat.CallError, sprat.zeros, shape)
        self.assertRaises(OverflowError, sprat.zeros, 2**64 + 1)
        self.assertRaisesRegex(TypeError, "sprat.zeros takes a shape", sprat.Stream, (512, 512))
        self.assertRaisesRegex(sprat.CallError, "shapes differ", sprat.zeros((2, 3)).__setitem__, ..., np.ones((3, 2)))
        self.assertRaisesRegex(TypeError, "float32", sprat.zeros(2).__setitem__, ..., np.ones(2, np.float32))
        self.assertRaises(MemoryError, sprat.zeros, 2**50)

    def test_views_share_the_data_and_keep_it_alive(self):
        stream = sprat.Stream(np.arange(12), np.int32)
        grid = stream.reshape(-1, 4)
        lib.axpy(100, grid[0], grid[1], grid[2])
        row = grid[2]
        self.assertRaises(sprat.CallError, grid[:, 1:].reshape, 9)
        self.assertRaises(sprat.CallError, grid.reshape, (5, -1))
        del stream, grid
        gc.collect()
        self.assertEqual(list(row), [4, 105, 206, 307])

    def test_overlapping_views_read_the_values_from_before(self):
        stream = sprat.Stream(np.arange(6), np.int32)
        lib.axpy(1, stream[:-1], stream[1:], stream[1:])
        stream[:-1] = stream[1:]
        assert_array_equal(stream, [1, 3, 5, 7, 9, 9])

    def test_copies_are_streams_of_their_own(self):
        stream = sprat.Stream(np.arange(3.0))
        copies = [stream.copy(), copy.copy(stream), pickle.loads(pickle.dumps(stream)), stream.numpy()]
        stream.fill(9)
        assert_array_equal(copies, [[0, 1, 2]] * 4)

    def test_freeing(self):
        with sprat.zeros(4, np.int32) as stream:
            view = stream[1:]
            self.assertRaisesRegex(sprat.CallError, "view", view.free)
        stream.free()
        self.assertRaisesRegex(sprat.CallError, "freed", stream.numpy)
        self.assertRaisesRegex(sprat.CallError, "freed", lib.least, view)

    def test_the_last_reference_frees_it(self):
        stream = sprat.zeros(4, np.int32)
        stale = sprat.Stream._borrow(stream._handle, stream.dtype, [])
        del stream
        self.assertRaisesRegex(sprat.CallError, "freed", stale.numpy)

    def test_streams_stay_on_a_simulated_gpu_and_arrays_do_not(self):
        script = """
            lib = cases()
            sprat.set_policy("gpu")
            moved = lambda: [sprat.report()["devices"][1][way] // 40_000 for way in ("bytes_in", "bytes_out")]
            p, source = np.random.default_rng(4).random((2, 100, 100), np.float32)
            on_gpu, source_on_gpu = sprat.Stream(p), sprat.Stream(source)
            for _ in range(10):
                lib.relax(on_gpu, source_on_gpu, on_gpu)
            print(moved())
            for _ in range(10):
                lib.relax(p, source, p)
            print(moved(), (on_gpu.numpy() == p).all())
            sprat.set_policy("cpu")
            sprat.set_objective("time")
            lib.relax(p, source, p)
            report = sprat.report()
            print(sorted(report["kernels"][0]["calls"].items()), report["objective"], "relax" in sprat.report_table())
        """
        expected = "[2, 0]\n[22, 10] True\n[('cpu', 1), ('gpu0', 20)] time True\n"
        self.assertEqual(run(script, **SIMULATED), (0, expected))

    def test_wrong_settings(self):
        self.assertRaisesRegex(sprat.SettingError, "fastest.*auto", sprat.set_policy, "fastest")
        self.assertRaisesRegex(sprat.SettingError, "speed.*energy", sprat.set_objective, "speed")
        self.assertRaises(sprat.SettingError, sprat.set_policy, "cpu\0")
        self.assertEqual(lib.count(5, True), 5)


if __name__ == "__main__":
    unittest.main()

"""A file's C functions, called from Python."""

import gc
import unittest
from pathlib import Path

import numpy as np
import sprat
from numpy.testing import assert_array_equal
from support import cases, relaxed

lib = cases()


class Functions(unittest.TestCase):
    def test_a_solver_takes_arrays_or_streams(self):
        start = np.random.default_rng(5).random((9, 11), np.float32)
        source = np.broadcast_to(np.float32(0), start.shape)
        expected, sweeps, change = start, 0, 1
        while change > np.float32(1e-3):
            before, expected = expected, relaxed(expected, source)
            sweeps, change = sweeps + 1, abs(expected - before).max()
        for p in (start.copy(), start.copy(order="F"), sprat.Stream(start)):
            self.assertEqual(lib.solve(p, source, tolerance=1e-3), sweeps)
            assert_array_equal(p, expected)

    def test_arrays_for_streams(self):
        x = np.arange(5, dtype=np.int32)
        lib.add(x, x, x)
        assert_array_equal(x, [0, 2, 4, 6, 8])
        self.assertRaisesRegex(sprat.CallError, "overlap", lib.add, x[1:], x[1:], x[:-1])
        frozen = x[1:]
        frozen.flags.writeable = False
        lib.add(frozen, frozen, x[:-1])
        assert_array_equal(x, [4, 8, 12, 16, 8])
        self.assertRaises(sprat.CallError, lib.add, frozen, frozen, frozen)
        assert_array_equal(x, [4, 8, 12, 16, 8])

    def test_a_failure_inside_is_an_exception(self):
        with self.assertRaisesRegex(sprat.CallError, r"cases.sprat:\d+: .*axpy: shapes differ"):
            lib.add(*(np.zeros(n, np.int32) for n in (3, 3, 4)))
        self.assertEqual(lib.step(1), 2)

    def test_returned_streams(self):
        with lib.ones(3) as made:
            assert_array_equal(made, [1, 1, 1])
        self.assertRaises(sprat.CallError, made.numpy)
        rest = lib.tail(sprat.Stream(np.arange(4), np.int32))
        gc.collect()
        assert_array_equal(rest, [1, 2, 3])
        self.assertRaisesRegex(sprat.CallError, "freed", lib.tail(np.arange(4, dtype=np.int32)).numpy)

    def test_scalars_and_structs_by_value(self):
        self.assertEqual(lib.mixed(-100, 60000, 0.5, 2**40, 0.25, True), -100 + 60000 + 0.5 + 2**40 + 0.25 + 1)
        self.assertRaises(OverflowError, lib.mixed, 0, -1, 0, 0, 0, False)
        self.assertEqual(lib.flip(((1.5, 2.5), 7)), ((2.5, 1.5), -7))
        self.assertEqual(lib.flip(lib.flip(((1.5, 2.5), 7))).id, 7)
        self.assertEqual(lib.heavier(9, (0, 2, (1, 2, 3)), 1.5), (9, 3.0, (1, 2, 3)))

    def test_a_function_with_an_asm_label(self):
        self.assertEqual(lib.labelled(2), 42)

    def test_names_that_the_c_library_has_too(self):
        self.assertEqual((lib.step(1), lib.twice(3)), (2, 12))

    def test_pointers(self):
        values, squares = np.arange(8.0), np.zeros(4)
        lib.squares(4, values[::2], squares)
        assert_array_equal(squares, [0, 4, 16, 36])
        self.assertRaisesRegex(sprat.CallError, "'to' is not const", lib.squares, 4, squares, values[::2])
        self.assertRaisesRegex(TypeError, "float64", lib.squares, 4, values, np.zeros(4, np.float32))
        self.assertEqual(lib.last(2, 4, values.reshape(2, 4)), 7)
        self.assertRaisesRegex(TypeError, "float64", lib.last, 2, 4, np.zeros((2, 4), np.float32))
        self.assertEqual(lib.corner(np.arange(6, dtype=np.float32).reshape(2, 3), 1), 5)
        self.assertRaisesRegex(sprat.CallError, r"ends in \(3,\)", lib.corner, np.zeros((3, 2), np.float32), 1)

    def test_strings(self):
        dot = ord(".")
        self.assertEqual([lib.after(text, dot) for text in ("a.é", Path("b.c"), "d", None)], [".é", ".c", None, None])
        self.assertRaises(ValueError, lib.after, "a\0.b", dot)

    def test_opaque_state(self):
        tally = lib.tally_new()
        self.assertEqual(lib.tally_length(lib.tally_copy(tally)), 3)
        self.assertIsNone(lib.tally_free(tally))

    def test_what_cannot_be_called_says_so(self):
        self.assertRaisesRegex(TypeError, "cannot pass the C type '.*Either'", lib.whole_of, (1,))
        self.assertRaisesRegex(TypeError, "cannot pass", lib.precise)
        self.assertRaisesRegex(TypeError, "variadic", lib.first_of, 1)


if __name__ == "__main__":
    unittest.main()

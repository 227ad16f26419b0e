"""Runs a stencil with the package that pip installed. Its argument is heat.sprat, or a library built from that."""

import sys
from pathlib import Path

from support import QUICK, np, relaxed, sprat

package = Path(sprat.__file__).parent
assert Path(sys.prefix) in package.parents and (package / "py.typed").exists(), package

expected, source = np.random.default_rng(7).random((2, 200, 300), np.float32)
array, stream = expected.copy(), sprat.Stream(expected)
heat = sprat.load(sys.argv[1], flags=QUICK if sys.argv[1].endswith(".sprat") else [])
for _ in range(10):
    expected = relaxed(expected, source)
    assert heat.relax(array, source, array) == heat.relax(stream, source, stream) > 0
np.testing.assert_array_equal([array, stream.numpy()], [expected, expected])

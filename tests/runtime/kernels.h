#pragma once

// Kernels written by hand against abi.h, so that the runtime is tested without the compiler.

#include "sprat/abi.h"

#include <atomic>
#include <cstdint>

namespace sprat::test {

using Word = std::uint32_t;

/// map mix(Word k, in a, inout b) { b = 3 * b + a + k; }
extern const SpratKernel mix;
/// map move(in a, out b) { b = a; }
extern const SpratKernel move;
/// map both(out a, out b) { a = 1, b = 2; }
extern const SpratKernel both;
/// map cross(gather(halo) g, out b) { b = g[-1][0] + 2 * g[0][1]; }, on the last two axes at any rank
extern const SpratKernel cross;
/// map turn(gather(wrap) g, inout b) { b += 5 * g[0][-2]; }, likewise
extern const SpratKernel turn;
/// reduce total(in x, reduce(+) Word sum) { sum = x; }, in any order
extern const SpratKernel total;
/// The same on floats, in the fixed order.
extern const SpratKernel float_total;

/// How many launches of these have begun, in the whole process.
extern std::atomic<long> launches;

/// A copy under another name, with more flags.
SpratKernel renamed(const SpratKernel &kernel, const char *name, unsigned flags = 0);

} // namespace sprat::test

/* The SPRAT half of the program, as C and C++ see it. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// Solves A x = b in place for each of the `count` rows of `b`. `a` is row-major, and is left as it is.
/// `diagonal` receives the diagonal of U.
void factor_and_solve(long order, const double *a, long count, double *b, double *diagonal);

/// The same with tasks on blocks of `width` columns. It factors `repeats` times, and returns the least of their
/// seconds.
double factor_and_solve_blocked(long order, long width, long repeats, const double *a, long count, double *b,
                                double *diagonal);

#ifdef __cplusplus
}
#endif

#include "fuzzer.h"
#include "analysis.h"
#include "matrix_market.h"
#include "solve.h"

#include <cmath>
#include <stdexcept>

using namespace sprat::fuzz;

/// Stands in for the sample's kernels, whose work depends on nothing but the order.
void factor_and_solve(long order, const double *a, long count, double *b, double *diagonal) {
    std::vector<std::vector<double>> rows; // each with its right-hand sides at the end
    for (long i = 0; i < order; ++i) {
        rows.emplace_back(a + i * order, a + (i + 1) * order);
        for (long side = 0; side < count; ++side) rows[i].push_back(b[side * order + i]);
    }
    for (long k = 0; k < order; ++k) {
        const auto size = [&](const std::vector<double> &row) { return std::abs(row[k]); };
        rows[k].swap(*std::ranges::max_element(rows.begin() + k, rows.end(), {}, size));
        diagonal[k] = rows[k][k];
        for (long i = 0; i < order; ++i) {
            const double factor = i == k || diagonal[k] == 0 ? 0 : rows[i][k] / diagonal[k];
            for (long j = k; j < order + count; ++j) rows[i][j] -= factor * rows[k][j];
        }
    }
    for (long i = 0; i < order; ++i)
        for (long side = 0; side < count; ++side) b[side * order + i] = rows[i][order + side] / diagonal[i];
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    constexpr long largest_solved = 40;
    const MemoryFile file(as_text(data, size));
    try {
        const Matrix matrix = read_matrix_market(file.path());
        require(matrix.order >= 1 && matrix.order <= std::min<long>(max_order, size),
                "a small file needs little memory");
        if (matrix.order > largest_solved) return 0;
        const Analysis analysis = analyse(matrix, factor_and_solve);
        require(std::isfinite(analysis.residual) && std::isfinite(analysis.log10_determinant), "results are numbers");
    } catch (const std::domain_error &error) {
        require(is_printable(error.what()), "an error is text", error.what());
    } catch (const std::runtime_error &error) {
        require_error_about(file.path(), error.what());
    }
    return 0;
}

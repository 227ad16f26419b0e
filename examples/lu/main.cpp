#include "../common/command_line.h"
#include "analysis.h"
#include "matrix_market.h"
#include "solve.h"

#include <getopt.h>

#include <array>
#include <cinttypes>
#include <stdexcept>

namespace {

constexpr const char *usage = R"(Usage: lu [OPTIONS] FILE.mtx
       lu [OPTIONS] --size N
Factors a square matrix with partial pivoting, and solves A x = b for b = A times ones.

  FILE.mtx    a Matrix Market file
  --size N    a random matrix of order N, the same every time
  --blocked   use tasks with Eigen, cuBLAS and cuSOLVER variants, and print their time
  --block N   likewise, with N columns in each block (256)
  --repeat N  with --blocked: factor N times, and print the least time

Set SPRAT_REPORT=stderr to see where the kernels ran, and the energy used.
)";

/// One of the first two is set.
struct Options {
    const char *path = nullptr;
    long size = 0;
    long width = 0; ///< 0 for the unblocked algorithm
    long repeats = 1;
};

Options parse_options(int argc, char **argv) {
    constexpr long usual_width = 256, most_repeats = 1'000'000;
    constexpr std::array<option, 6> known{{{"size", required_argument, nullptr, 'n'},
                                           {"blocked", no_argument, nullptr, 'b'},
                                           {"block", required_argument, nullptr, 'w'},
                                           {"repeat", required_argument, nullptr, 'r'},
                                           {"help", no_argument, nullptr, 'h'},
                                           {}}};
    Options options;
    for (int letter = 0; (letter = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
        switch (letter) {
        case 'n': options.size = whole_option("size", optarg, 1, max_order); break;
        case 'b': options.width = options.width > 0 ? options.width : usual_width; break;
        case 'w': options.width = whole_option("block", optarg, 1, max_order); break;
        case 'r': options.repeats = whole_option("repeat", optarg, 1, most_repeats); break;
        case 'h': std::fputs(usage, stdout); std::exit(finish_output());
        default: errx(EXIT_USAGE, "--help lists the options");
        }
    }
    if (argc - optind != (options.size > 0 ? 0 : 1)) errx(EXIT_USAGE, "give either one Matrix Market file or --size N");
    if (options.repeats > 1 && options.width == 0) errx(EXIT_USAGE, "--repeat needs --blocked");
    if (options.size == 0) options.path = argv[optind];
    return options;
}

} // namespace

int main(int argc, char **argv) {
    const Options options = parse_options(argc, argv);
    const char *subject = options.path != nullptr ? options.path : "lu";
    try {
        const Matrix matrix = options.path != nullptr ? read_matrix_market(options.path) : random_matrix(options.size);
        double seconds = 0;
        const Solver blocked = [&](long order, const double *a, long count, double *b, double *diagonal) {
            seconds = factor_and_solve_blocked(order, options.width, options.repeats, a, count, b, diagonal);
        };
        const Analysis analysis = analyse(matrix, options.width > 0 ? blocked : factor_and_solve);
        std::printf("order %ld\nresidual %.3e\nlog10-determinant %.6f\nchecksum %016" PRIx64 "\n", matrix.order,
                    analysis.residual, analysis.log10_determinant, analysis.checksum);
        if (options.width > 0) std::printf("seconds %.6f\n", seconds);
        return finish_output();
    } catch (const std::domain_error &error) {
        std::fprintf(stderr, "%s: error: %s\n", subject, error.what());
    } catch (const std::bad_alloc &) {
        std::fprintf(stderr, "%s: error: not enough memory for this matrix\n", subject);
    } catch (const std::runtime_error &error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    return EXIT_FAILURE;
}

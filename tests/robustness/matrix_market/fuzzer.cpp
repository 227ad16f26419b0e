#include "fuzzer.h"
#include "matrix_market.h"

#include <stdexcept>

using namespace sprat::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const MemoryFile file(as_text(data, size));
    try {
        const Matrix matrix = read_matrix_market(file.path());
        require(matrix.order >= 1 && matrix.order <= max_order, "the order is within its limits");
    } catch (const std::runtime_error &error) {
        require(std::string_view(error.what()).starts_with(file.path()), "an error names the file", error.what());
    }
    return 0;
}

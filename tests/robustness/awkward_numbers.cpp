// Changing random bytes seldom turns a number into another that parses, so a third of the mutations do just that.

#include "fuzzer.h"

#include <array>
#include <random>

// NOLINTBEGIN(*-identifier-naming): libFuzzer chooses these names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t *data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size, std::size_t most, unsigned seed) {
    // clang-format off
    constexpr std::array awkward{
        "0", "-0.0", "1", "-1", "2", "0.5", "1e-9", "1e9", "1e-18", "1e18", "9e18", "1e-300", "1e300", "5e-324",
        "1.7e308", "-1.7e308", "2147483647", "2147483648", "9223372036854775807", "18446744073709551615", "nan", "inf",
        "null"};
    // clang-format on
    std::minstd_rand random(seed);
    std::string input(sprat::fuzz::as_text(data, size));
    const std::size_t first = input.find_first_of("0123456789", random() % (size + 1));
    if (random() % 3 != 0 || first == std::string::npos) return LLVMFuzzerMutate(data, size, most);

    constexpr std::string_view in_a_number = "0123456789.e+-";
    const std::size_t start = input.find_last_not_of(in_a_number, first) + 1;
    input.replace(start, input.find_first_not_of(in_a_number, first) - start, awkward[random() % awkward.size()]);
    return input.copy(reinterpret_cast<char *>(data), most);
}
// NOLINTEND(*-identifier-naming)

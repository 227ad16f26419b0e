// Stands in for libFuzzer's main: it gives a fuzzer each file that is named, or that is in a folder that is named.

#include "fuzzer.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

int main(int argc, char **argv) {
    namespace fs = std::filesystem;
    std::vector<fs::path> inputs;
    for (int i = 1; i < argc; ++i) {
        if (fs::is_directory(argv[i]))
            inputs.insert(inputs.end(), fs::directory_iterator(argv[i]), fs::directory_iterator());
        else
            inputs.emplace_back(argv[i]);
    }
    sprat::fuzz::require(!inputs.empty(), "there are inputs to replay");
    for (const fs::path &input : inputs) {
        std::fprintf(stderr, "%s\n", input.c_str());
        std::ifstream file(input, std::ios::binary);
        sprat::fuzz::require(file.is_open(), "the input can be read");
        const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
}

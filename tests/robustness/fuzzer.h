#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

/// Each fuzzer defines this: it tries one input, and returns 0.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size); // NOLINT(*-identifier-naming)

namespace sprat::fuzz {

inline std::string_view as_text(const std::uint8_t *data, std::size_t size) {
    return {reinterpret_cast<const char *>(data), size};
}

/// Makes a broken promise a finding, as a crash is.
inline void require(bool holds, const char *promise, std::string_view evidence = "") {
    if (holds) return;
    std::fprintf(stderr, "broken promise: %s\n%.*s\n", promise, static_cast<int>(evidence.size()), evidence.data());
    std::abort();
}

/// Whether it has nothing that a terminal would obey, but for line ends.
inline bool is_printable(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; });
}

inline void require_error_about(std::string_view file, std::string_view error) {
    require(error.starts_with(file) && error.find(": error: ") != std::string_view::npos, "an error names its file",
            error);
    require(is_printable(error) && error.find('\n') == std::string_view::npos, "an error is one line of text", error);
    require(error.size() < 2000, "an error does not quote the whole file", error);
}

/// A file in memory, for a reader that takes a path.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view bytes) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
        require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "the input can be stored");
    }
    MemoryFile(const MemoryFile &) = delete;
    MemoryFile &operator=(const MemoryFile &) = delete;
    ~MemoryFile() { close(descriptor_); }

    [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

private:
    int descriptor_;
};

} // namespace sprat::fuzz

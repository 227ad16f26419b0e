// What a translation unit offers to callers in C, C++ and Python, in forms that outlast Clang's tree.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace sprat::frontend {

struct Interface {
    /// A part of a header that declarations rest on. Parts with one name, from any file, should be the same.
    struct Part {
        std::string name, text;
        std::string header;           ///< The user's own header that has it, as an #include would name that; or empty
        bool needs_c_linkage = false; ///< That header declares functions of the library, and does not say extern "C"
    };

    /// A kernel or a function that is not static.
    struct Export {
        std::string name;
        std::string symbol;      ///< The linker's name for the function, or for the kernel's description
        std::string declaration; ///< For the header
        std::string description; ///< JSON, for spratInterface
    };

    struct Variant {
        std::string name, kernel;
        std::string parameters;  ///< With their types as another file would name them
        std::string declaration; ///< For the header, or empty if it is defined here
        std::string file;
        int line = 0;
        bool is_cuda = false;
        std::map<std::string, long> sizes; ///< Of the structs and enums among the parameters
    };

    std::vector<Part> parts; ///< Each after those that it needs
    std::vector<Export> kernels, functions;
    std::vector<Variant> variants;
};

/// The general form of a kernel for callers.
inline std::string call_symbol(const std::string &kernel) { return "spratCall_" + kernel; }

} // namespace sprat::frontend

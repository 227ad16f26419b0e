#pragma once

#include "frontend/interface/interface.h"
#include "ir/kernel.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sprat::frontend {

struct Options {
    std::string source;             ///< The path of a .sprat file
    std::string clang;              ///< The clang executable, from whose place Clang finds its own headers
    std::string include_folder;     ///< The folder that holds sprat/abi.h
    std::vector<std::string> flags; ///< As for cc: -I, -D, -U, -O, -g, -W, -MD, -MF, -MT, -fsanitize=, -fPIC
    std::function<bool()> has_cuda = [] { return true; }; ///< Without it, CUDA variants are left out
};

/// One translation unit, split in two.
struct Unit {
    ir::Program program;
    std::unique_ptr<llvm::LLVMContext> context;
    std::unique_ptr<llvm::Module> host; ///< Optimised and instrumented as the flags ask; ready to become an object
    Interface interface;
};

/// Prints errors and warnings to standard error, and gives nothing if there was an error.
std::optional<Unit> translate(const Options &options);

} // namespace sprat::frontend

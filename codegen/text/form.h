#pragma once

#include "codegen/text/vocabulary.h"
#include "ir/analyses/uniformity.h"

namespace sprat::codegen {

enum class Dialect : std::uint8_t { Cpu, Cuda };

/// One version of a kernel's body, as it is being written out.
struct Form {
    const ir::Kernel &kernel;
    Vocabulary words;
    std::optional<int> rank;               ///< The domain's, if this version serves only one
    const ir::Uniformity *lanes = nullptr; ///< Null if it takes one element at a time
    const ir::Uniformity *rows = nullptr;  ///< Null unless it takes a Stack, and then what differs within that
    std::string counting;                  ///< If the body runs twice, the condition under which it must change nothing

    template <class What> bool is_stacked(const What &what) const { return rows && rows->varies(what); }
    template <class What> bool varies(const What &what) const { return lanes && lanes->varies(what); }
    const std::string &name(ir::VariableId id) { return words.variable(kernel, id); }
    std::string type(ir::VariableId id) const { return words.type(kernel[id].type, varies(id)); }
};

} // namespace sprat::codegen

#pragma once

#include "codegen/plan.h"
#include "codegen/text/form.h"

namespace sprat::codegen {

/// The types that a kernel's functions share: its Launch, and a class for each reduction of the user's own.
/// Gives the class that combines each reduce parameter, by the parameter's index.
std::map<std::size_t, std::string> write_shared_types(Form &scalar, Writer &out);

/// The user's body alone, for one element. It takes the launch, the position, the kernel's inputs and its parameters.
void write_element(const KernelPlan &plan, Form &scalar, Writer &out);

/// One version of a kernel, as two functions. `element` is the user's body. `run` feeds it from a tile's
/// streams and stores what it makes. `suffix` ends both names.
void write_functions(const KernelPlan &plan, Form &form, Dialect dialect,
                     const std::map<std::size_t, std::string> &combiners, std::string_view suffix, Writer &out);

/// The name of the prelude's struct for it.
std::string_view built_in_combiner(ir::ReduceOp op, const ir::Type &type);

} // namespace sprat::codegen

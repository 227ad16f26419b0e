#pragma once

#include "codegen/opencl/traits.h"
#include "codegen/text/form.h"

namespace sprat::codegen::opencl {

/// Writes the structs Given, which is the runtime's launch, and Launch, which has its pointers. With them come
/// PARAMETERS, for every entry; TAKE_LAUNCH, which makes one of the other; and the functions that reach the operands.
void write_launch(const KernelPlan &plan, const Traits &traits, Form &form, Writer &out);

/// A value that is read where it lies, through a pointer.
inline bool is_large_value(const ir::Parameter &parameter) {
    return parameter.mode == ir::Mode::Value && parameter.element->size() > small_value_bytes;
}

} // namespace sprat::codegen::opencl

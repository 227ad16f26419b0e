#pragma once

#include "codegen/text/spelling.h"

namespace sprat::codegen::opencl {

const Spelling &spelling();

/// How a type ends the name of one of the prelude's functions: "i32", "f64".
std::string_view suffix_of(ir::Scalar type);

/// The prelude's function that `update` combines with, if OpenCL has no atomic of its own for it; or nothing.
std::string combiner_of(const ir::Update &update);

} // namespace sprat::codegen::opencl

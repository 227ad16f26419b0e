#pragma once

#include "frontend/interface/interface.h"

#include <span>
#include <string_view>

namespace sprat::driver {

/// The interfaces as one. Throws std::runtime_error if two kernels have one name.
frontend::Interface merged_interface(std::span<const frontend::Interface> interfaces);

/// A header for C and C++. Throws std::runtime_error if two files give one name to different types.
std::string header_text(const frontend::Interface &interface);
bool is_generated_header(std::string_view text);

/// What spratInterface returns.
std::string interface_json(const frontend::Interface &interface);

} // namespace sprat::driver

#pragma once

#include <filesystem>

namespace sprat::driver {
namespace fs = std::filesystem;
}

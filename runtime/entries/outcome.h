// What spratStatus, spratMessage and spratReport have to tell this thread.
#pragma once

#include "runtime/failure.h"

namespace sprat::runtime::outcome {

SpratStatus status();
const char *message();

SpratStatus succeed();
SpratStatus record(const Failure &failure);

/// The text lasts until the thread keeps another, or ends.
const char *keep_report(std::string report);

} // namespace sprat::runtime::outcome

// The jumps for sprat.h. Every library has these, and a program only if it calls one.

#include "runtime/entries/entries.h"

asm(SPRAT_FIRST_ENTRY
#define SPRAT_HOST_ENTRY SPRAT_SKIP_ENTRY
#define SPRAT_CALLER_ENTRY(name) SPRAT_FORWARD_ENTRY(name, 1)
#include "runtime/entries/entries.def"
);

namespace {

[[gnu::constructor(101)]] void announce() { sprat_admit_callers(); }

} // namespace

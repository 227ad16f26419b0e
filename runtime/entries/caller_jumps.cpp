// The jumps for sprat.h. Every library has these, and a program only if it calls one.

#include "runtime/entries/entries.h"

asm(SPRAT_FIRST_ENTRY
#define SPRAT_HOST_ENTRY SPRAT_SKIP_ENTRY
#define SPRAT_CALLER_ENTRY SPRAT_FORWARD_ENTRY
#include "runtime/entries/entries.def"
);

namespace {

[[gnu::constructor(101)]] void announce() { sprat_admit_callers(); }

} // namespace

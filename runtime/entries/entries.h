// Every program and library carries a runtime, yet a process must have only one. So each function of abi.h and sprat.h
// is a jump through the table `sprat_entries`, a unique symbol: the dynamic linker binds all uses of it to the first
// copy that it meets, even in libraries that were opened with RTLD_LOCAL. That copy leads to its own runtime's `own_`
// functions, and the other runtimes never start. Nothing of C++ crosses from one to another.
#pragma once

#include "sprat/abi.h"
#include "sprat/sprat.h"

extern "C" {

/// Called as soon as code that uses sprat.h is loaded.
void sprat_admit_callers();

#define SPRAT_HOST_ENTRY(name) [[gnu::visibility("hidden")]] decltype(name) own_##name;
#define SPRAT_CALLER_ENTRY SPRAT_HOST_ENTRY
#include "runtime/entries/entries.def"

/// Fills the rest of the table, for libraries that are newer than this runtime. Only they know whether an entry
/// is of sprat.h, and so is to return a status; each jump says that in %r10d.
[[gnu::visibility("hidden")]] int own_unknown_entry(bool is_for_caller);
}

// Assembly for the entries in the order of entries.def, after SPRAT_FIRST_ENTRY.
#define SPRAT_FIRST_ENTRY ".set .Lsprat_offset, 0\n"
#define SPRAT_SKIP_ENTRY(name) ".set .Lsprat_offset, .Lsprat_offset + 8\n"
#define SPRAT_FORWARD_ENTRY(name, is_for_caller)                                                                       \
    ".pushsection .text." #name ", \"ax\", @progbits\n"                                                                \
    ".globl " #name "\n"                                                                                               \
    ".type " #name ", @function\n" #name ":\n"                                                                         \
    "endbr64\n"                                                                                                        \
    "movl $" #is_for_caller ", %r10d\n"                                                                                \
    "movq sprat_entries@GOTPCREL(%rip), %r11\n"                                                                        \
    "jmp *.Lsprat_offset(%r11)\n"                                                                                      \
    ".size " #name ", . - " #name "\n"                                                                                 \
    ".popsection\n" SPRAT_SKIP_ENTRY(name)

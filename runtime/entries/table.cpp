// The table, and the jumps for abi.h. Those are hidden, so that a program never takes a library's runtime for its own.

#include "runtime/entries/entries.h"

asm(".pushsection .data.rel.ro.sprat_entries, \"aw\", @progbits\n"
    ".balign 8\n"
    ".globl sprat_entries\n"
    ".type sprat_entries, @gnu_unique_object\n"
    "sprat_entries:\n"
#define SPRAT_HOST_ENTRY(name) ".quad own_" #name "\n"
#define SPRAT_CALLER_ENTRY SPRAT_HOST_ENTRY
#include "runtime/entries/entries.def"
    ".rept 64\n"
    ".quad .Lsprat_unknown\n"
    ".endr\n"
    ".size sprat_entries, . - sprat_entries\n"
    ".popsection\n"
    ".pushsection .text\n"
    ".Lsprat_unknown:\n"
    "endbr64\n"
    "movl %r10d, %edi\n"
    "jmp own_unknown_entry\n"
    ".popsection\n");

asm(SPRAT_FIRST_ENTRY
#define SPRAT_HOST_ENTRY(name) SPRAT_FORWARD_ENTRY(name, 0) ".hidden " #name "\n"
#define SPRAT_CALLER_ENTRY SPRAT_SKIP_ENTRY
#include "runtime/entries/entries.def"
);

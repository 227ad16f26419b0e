// Each program or library lists its own variants, whichever runtime serves it.

#include "runtime/variants/imports.h"
#include "sprat/abi.h"

#include <cstring>

namespace {

bool are_alike(const SpratVariant &a, const SpratVariant &b) {
    return a.spelling && b.spelling && std::strcmp(a.spelling, b.spelling) == 0 && !a.run == !b.run &&
           a.site.sprat_line == b.site.sprat_line;
}

} // namespace

extern "C" [[gnu::visibility("hidden")]] void sprat_add_variant(SpratVariant *variant) {
    if (variant->kernel->abi_version != SPRAT_ABI_VERSION) return; // its first call says so
    SpratVariant **end = variant->kernel->variants;
    for (; *end; end = &(*end)->next)
        if (are_alike(**end, *variant)) return;
    variant->load = sprat::runtime::load_cuda_libraries;
    *end = variant;
}

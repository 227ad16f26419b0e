#include "runtime/variants/arguments.h"

#include "runtime/error.h"
#include "runtime/settings.h"

#include <limits>
#include <utility>

namespace sprat::runtime {
namespace {

constexpr int most_variants = std::numeric_limits<decltype(Operation::variants)>::digits;

/// A variant would have to wait for it, and the generated code need not.
bool takes_value_from_stream(const Operation &call) {
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (call.kernel->parameters[i].mode == SPRAT_VALUE && call.arguments[i].stream) return true;
    return false;
}

std::string shapes_text(const Operation &call) {
    std::string shapes;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (call.arguments[i].stream)
            shapes += text(shapes.empty() ? "" : ", ", "'", call.kernel->parameters[i].name, "' has shape ",
                           shape_text(call.arguments[i].layout));
    return shapes;
}

std::string why_unusable(const SpratVariant &variant, const Settings &settings, bool has_gpu) {
    if (!variant.is_cuda) return "";
    if (settings.profile.simulation) return "is for CUDA, and a simulated GPU runs a CPU variant in its place";
    return !variant.run ? "is for CUDA, and was left out of this build"
           : has_gpu    ? ""
                        : "needs a GPU, and there is none";
}

} // namespace

void VariantArguments::describe(Operation &call) {
    arrays_.resize(call.kernel->parameter_count);
    pointers_.resize(call.kernel->parameter_count);
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        if (call.kernel->parameters[i].mode == SPRAT_VALUE) {
            pointers_[i] = call.value(i);
            continue;
        }
        const Layout &layout = call.arguments[i].layout;
        SpratArray &array = arrays_[i] = {nullptr, layout.rank, {1, 1, 1, 1}, {1, 1, 1, 1}};
        std::copy(layout.extent.end() - layout.rank, layout.extent.end(), array.extent);
        pointers_[i] = &array;
    }
}

void VariantArguments::locate(int index, const Strided &place) {
    SpratArray &array = arrays_[index];
    array.data = place.data;
    std::copy(place.stride.end() - array.rank, place.stride.end(), array.stride);
}

void find_variants(Operation &call, VariantArguments &arguments, const Settings &settings, bool has_gpu) {
    const SpratKernel &kernel = *call.kernel;
    if (!is_task(kernel) && (!settings.uses_variants || product(call.extent) == 0 || takes_value_from_stream(call)))
        return;
    int place = 0;
    bool is_described = false, can_run = false;
    for (const SpratVariant *variant = *kernel.variants; variant; variant = variant->next, ++place) {
        if (place == most_variants) fail(call.name, ": a kernel may have at most ", most_variants, " variants");
        if (variant->applies) {
            if (!std::exchange(is_described, true)) arguments.describe(call);
            const InVariant in_variant;
            if (!variant->applies(arguments.pointers())) continue;
        }
        call.variants |= 1ULL << place;
        can_run = can_run || why_unusable(*variant, settings, has_gpu).empty();
    }
    if (can_run) return;
    if (!is_task(kernel)) { // so that it may be fused
        call.variants = 0;
        return;
    }

    std::string reasons;
    place = 0;
    for (const SpratVariant *variant = *kernel.variants; variant; variant = variant->next)
        reasons +=
            text("; '", variant->name, "' ",
                 call.variants >> place++ & 1 ? why_unusable(*variant, settings, has_gpu) : "fails its condition");
    fail(call.name, ": no variant applies to this call of the task, where ", shapes_text(call),
         reasons.empty() ? "; none is declared in this program or library" : reasons);
}

} // namespace sprat::runtime

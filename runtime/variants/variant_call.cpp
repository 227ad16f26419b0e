#include "runtime/variants/variant_call.h"

#include "runtime/error.h"
#include "runtime/threads.h"

#include <cxxabi.h>

namespace sprat::runtime {

void VariantCall::make(int threads, void *cuda_stream) const {
    const SpratContext context{threads, cuda_stream, tune};
    std::string outcome;
    try {
        const DefaultFloatingPoint environment;
        const InVariant in_variant;
        const int result = variant->run(&context, arguments);
        if (result == 0) return;
        outcome = text("returned ", result);
    } catch (const std::exception &thrown) {
        outcome = text("threw an exception: ", thrown.what());
    } catch (const abi::__forced_unwind &) { // its thread is ending
        throw;
    } catch (...) {
        outcome = "threw an exception";
    }
    throw Error(
        text("variant '", variant->name, "'", variant->tune_count > 0 ? text(" with tune ", tune) : "", " ", outcome),
        {}, SPRAT_VARIANT_FAILED);
}

} // namespace sprat::runtime

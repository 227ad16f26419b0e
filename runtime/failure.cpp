#include "runtime/failure.h"

#include "energy/error.h"

namespace sprat::runtime {

Failure current_failure(SpratSite site) {
    try {
        throw;
    } catch (const energy::SettingError &error) {
        return {SPRAT_INVALID_SETTING, {}, error.what()};
    } catch (const Error &error) {
        return {error.status, error.site.sprat_line > 0 ? error.site : site, error.what()};
    } catch (const std::bad_alloc &) {
        return {SPRAT_OUT_OF_MEMORY, site, "out of memory"};
    } catch (const std::exception &error) {
        return {SPRAT_INTERNAL_ERROR, site, text("internal error in the SPRAT runtime: ", error.what())};
    }
}

} // namespace sprat::runtime

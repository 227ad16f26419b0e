#include "runtime/streams/element_type.h"

#include "runtime/text.h"

namespace sprat::runtime {

bool ElementType::exists() const {
    switch (kind) {
    case SPRAT_KIND_VOID: return size == 0;
    case SPRAT_KIND_BOOL: return size == 1;
    case SPRAT_KIND_SIGNED:
    case SPRAT_KIND_UNSIGNED: return size == 1 || size == 2 || size == 4 || size == 8;
    case SPRAT_KIND_FLOATING: return size == 4 || size == 8;
    case SPRAT_KIND_STRUCT: return size > 0;
    }
    return false;
}

std::string ElementType::plural() const {
    switch (kind) {
    case SPRAT_KIND_VOID: break;
    case SPRAT_KIND_BOOL: return "bools";
    case SPRAT_KIND_SIGNED: return text("signed ", 8 * size, "-bit integers");
    case SPRAT_KIND_UNSIGNED: return text("unsigned ", 8 * size, "-bit integers");
    case SPRAT_KIND_FLOATING: return size == sizeof(float) ? "floats" : "doubles";
    case SPRAT_KIND_STRUCT: return "structs of " + counted(size, "byte", "bytes");
    }
    return size == 0 ? "no data" : "elements of " + counted(size, "byte", "bytes");
}

} // namespace sprat::runtime

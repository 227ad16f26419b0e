#pragma once

#include "sprat/stream.h"

#include <string>

namespace sprat::runtime {

struct ElementType {
    /// Without a kind, it is any type of that size.
    ElementType(long bytes, SpratKind of_kind = SPRAT_KIND_VOID)
        : size(bytes), kind(of_kind) {} // NOLINT(google-explicit-constructor)
    explicit ElementType(SpratType type) : size(type.sprat_size), kind(type.sprat_kind) {}

    [[nodiscard]] bool agrees_with(const ElementType &other) const {
        return size == other.size && (kind == other.kind || kind == SPRAT_KIND_VOID || other.kind == SPRAT_KIND_VOID);
    }
    /// Whether C has such a type.
    [[nodiscard]] bool exists() const;
    /// "floats", "structs of 12 bytes".
    [[nodiscard]] std::string plural() const;

    long size;
    SpratKind kind;
};

} // namespace sprat::runtime

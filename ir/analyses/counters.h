#pragma once

#include "ir/analyses/changes.h"

#include <span>

namespace sprat::ir {

/// The counter of
///     Loop { if (!(counter < limit && ...)) leave; ...; counter = counter + step; }
/// where nothing else changes the counter or the limit, and any of < <= > >= != may compare them.
struct Counter {
    VariableId variable;
    std::int64_t step;
    LabelId exit;       ///< What the test leaves
    bool is_whole_test; ///< The test has no other part

    Expr limit; ///< Null where the counter may run beyond it, as with != or a change of sign
    // These are to be worked out just before the loop.
    Expr first;    ///< As an I64
    Expr turns;    ///< An I64
    Expr is_plain; ///< Whether there is a turn, and the counter moves less than 2^32 and never wraps. If not, `turns`
                   ///< means nothing

    bool is_read_by(const Expr &node) const;
};

/// `changes` are those of the loop's body. The `earlier` statements of its block may show where the counter starts.
std::optional<Counter> counter_of(const Loop &loop, const Changes &changes, std::span<const Statement> earlier = {});

} // namespace sprat::ir

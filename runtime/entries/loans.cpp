#include "runtime/entries/loans.h"

namespace sprat::runtime {

SpratStream Loans::wrap(Runtime &runtime, Origin origin, ElementType type, Numbers extents, void *memory) {
    const char *name = maker_name(origin);
    const auto begin = reinterpret_cast<std::uintptr_t>(memory);
    const std::uintptr_t end = begin + dense_layout(name, extents, type.size).length() * type.size;
    const bool is_writable = origin != Origin::WrappedToRead;
    if (type.kind != SPRAT_KIND_STRUCT && begin != end && begin % type.size != 0)
        fail(name, ": the memory is not aligned for ", type.plural());

    const std::lock_guard lock(mutex_);
    std::erase_if(loans_, [&](const Loan &loan) { return !runtime.is_live(loan.stream); });
    for (const Loan &loan : loans_)
        if ((is_writable || loan.is_writable) && std::max(begin, loan.begin) < std::min(end, loan.end))
            fail(name, ": the memory overlaps that of another wrapped stream; free that first, or take views of one");
    return loans_.emplace_back(Loan{begin, end, is_writable, runtime.make(origin, callers_site, type, extents, memory)})
        .stream;
}

} // namespace sprat::runtime

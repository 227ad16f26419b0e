// A CPU's atomics, and its teams of one thread.
#pragma once

#include "updates.h"

#define SPRAT_TEAM_LOCAL

namespace sprat {
namespace {

SPRAT_FUNCTION unsigned load_atomically(const unsigned *place) { return __atomic_load_n(place, __ATOMIC_RELAXED); }
SPRAT_FUNCTION void store_atomically(unsigned long long *place, unsigned long long value) {
    __atomic_store_n(place, value, __ATOMIC_RELAXED);
}

/// Reading first spares the cache line wherever the swap would fail.
template <class Bits> SPRAT_FUNCTION Bits compare_and_swap(Bits *place, Bits expected, Bits value) {
    if (const Bits before = load_atomically(place); before != expected) return before;
    __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

/// Returns the value before.
template <class Op, class V> SPRAT_FUNCTION V atomically(V *place, V value) {
    if constexpr (is_same<Op, Sum> && !is_floating<V>) return __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
    auto *word = reinterpret_cast<BitsOf<V> *>(place);
    for (BitsOf<V> before = load_atomically(word);;) {
        const auto after = bit_cast<BitsOf<V>>(Op::of(bit_cast<V>(before), value));
        if (after == before ||
            __atomic_compare_exchange_n(word, &before, after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return bit_cast<V>(before);
    }
}

/// The thread that is awaited may have no core of its own, so in the end this one yields.
SPRAT_FUNCTION void wait_a_moment(int tries) {
    constexpr long sched_yield = 24;
    long call = sched_yield;
    if (unsigned(tries) < 200)
        __builtin_ia32_pause();
    else
        asm volatile("syscall" : "+a"(call) : : "rcx", "r11", "memory");
}

} // namespace
} // namespace sprat

#include "chain.h"

namespace sprat {
namespace {

/// One thread, with the tiles that it was given.
struct Team {
    static constexpr bool is_one_thread = true;
    static constexpr long room_bytes = SPRAT_STAGE_BYTES;

    const SpratDomain &domain;
    long first, last;

    SPRAT_FUNCTION bool is_alone() const { return last - first == tile_count(domain); }
    SPRAT_FUNCTION long length() const {
        return (last - first) * domain.tile[0] * domain.tile[1] * domain.tile[2] * domain.tile[3];
    }

    template <class Visit> SPRAT_FUNCTION void share(int count, Visit visit) const {
        for (int i = 0; i < count; ++i) visit(i);
    }
    SPRAT_FUNCTION void meet() const {}
    template <class Op, class V> SPRAT_FUNCTION static void update(V *place, V value) {
        *place = Op::of(*place, value);
    }

    template <class Work, class Visit> SPRAT_FUNCTION void take_tiles(Visit visit) const {
        Work tile(domain, first);
        for (long number = first; number < last; ++number, tile.advance()) SPRAT_INLINED visit(tile);
    }

    /// Takes as many tiles, but whichever are next. So a tile waits only for those that some thread has begun.
    template <class Work, class Visit> SPRAT_FUNCTION void take_tiles_in_order(Visit visit) const {
        for (long count = first; count < last; ++count)
            SPRAT_INLINED visit(Work(domain, long(atomically<Sum>(domain.state, 1ULL))));
    }
};

/// The whole of a SpratCpuEntry, for an irregular kernel.
template <class Launch> SPRAT_FUNCTION void run_tiles(void run(const Launch &, const Team &), const void *block,
                                                      long first, long last) {
    const Launch launch = *static_cast<const Launch *>(block);
    run(launch, Team{launch.domain, first, last});
}

} // namespace
} // namespace sprat

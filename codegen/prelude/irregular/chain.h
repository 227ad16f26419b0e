// How the tiles of an ordered kernel learn what came before them, within one pass over memory.
//
// Level 0 of a chain has each tile's total. Level l + 1 has the total of each 32 entries of level l, published by the
// last tile among them. So what precedes a tile is a few entries of each level, one level for each digit of its number
// in base 32. Which entries those are never depends on timing, and neither do the bits of the result.
#pragma once

namespace sprat {
namespace {

template <class T> struct Chain {
    static constexpr unsigned radix = 32;
    static constexpr int most_levels = 7;

    unsigned long long *words;
    unsigned tiles;

    /// The entry of a level that holds a tile.
    SPRAT_FUNCTION static unsigned entry_of(unsigned tile, int level) { return tile >> (5 * level); }

    // Each word has four bytes of the value, and a bit that says so. No fence is needed.

    SPRAT_FUNCTION void publish(int level, unsigned entry, const T &value) const {
        unsigned parts[length] = {};
        SPRAT_LIBRARY(memcpy)(parts, &value, sizeof value);
        unsigned long long *place = find(level, entry);
        for (int i = 0; i < length; ++i) store_atomically(place + i, is_set | parts[i]);
    }

    SPRAT_FUNCTION T await(int level, unsigned entry) const {
        const unsigned long long *place = find(level, entry);
        unsigned parts[length];
        for (int tries = 0;; wait_a_moment(tries++)) {
            unsigned long long all = is_set;
            for (int i = 0; i < length; ++i) {
                const unsigned long long word = load_atomically(place + i);
                all &= word;
                parts[i] = unsigned(word);
            }
            if (all) break;
        }
        T value;
        SPRAT_LIBRARY(memcpy)(&value, parts, sizeof value);
        return value;
    }

private:
    static constexpr int length = (sizeof(T) + 3) / 4;
    static constexpr unsigned long long is_set = 1ULL << 32;

    SPRAT_FUNCTION unsigned long long *find(int level, unsigned entry) const {
#pragma unroll 1
        for (int below = 0; below < level; ++below) entry += entry_of(tiles, below);
        return words + entry * SPRAT_CHAIN_WORDS(1, sizeof(T));
    }
};

/// The operand of a scan parameter.
template <class T> struct alignas(SPRAT_LAUNCH_ALIGNMENT) Scanned : SpratScan {
    SPRAT_FUNCTION Elements<T> stream() const { return {elements}; }
    /// `row` counts in row-major order.
    SPRAT_FUNCTION Chain<T> chain(long row, long columns) const {
        const auto parts = unsigned((columns + SPRAT_PART - 1UL) / SPRAT_PART);
        return {chains + row * SPRAT_CHAIN_WORDS(parts, long(sizeof(T))), parts};
    }
};

/// The operand of an append parameter.
template <class T> struct alignas(SPRAT_LAUNCH_ALIGNMENT) Appended : SpratAppend {
    SPRAT_FUNCTION T *first() const { return static_cast<T *>(target); }
};

SPRAT_FUNCTION long tile_count(const SpratDomain &domain) {
    return domain.tiles[0] * domain.tiles[1] * domain.tiles[2] * domain.tiles[3];
}

} // namespace
} // namespace sprat

// Turns the contributions that the kernel has stored into their scan, in the order that abi.h lays down. The runtime
// launches each step in turn. This text is repeated for each scan, whose macros stand above it.

/// Lets each value take in all those before it, by doubling.
INLINE void NAMED(double_up)(ELEMENT *values, int count) {
    for (int distance = 1; distance < count; distance *= 2)
        for (int i = count - 1; i >= distance; --i) values[i] = COMBINE(values[i - distance], values[i]);
}

/// Replaces some last values with what precedes each, and returns the very last as it will then be.
INLINE ELEMENT NAMED(precede)(global ELEMENT *lasts, int count) {
    ELEMENT values[32];
    for (int i = 0; i < count; ++i) values[i] = lasts[i];
    const ELEMENT last = values[count - 1];
    NAMED(double_up)(values, count);
    lasts[0] = IDENTITY;
    for (int i = 1; i < count; ++i) lasts[i] = values[i - 1];
    return COMBINE(lasts[count - 1], last);
}

// The chain is as irregular/chain.h has it, since another processor may go on with it.

INLINE global ulong *NAMED(link)(global ulong *chains, long row, long parts, int level, long entry) {
    for (int below = 0; below < level; ++below) entry += parts >> 5 * below;
    return chains + (row * (parts + parts / 31) + entry) * ((sizeof(ELEMENT) + 63) / 64 * 16);
}

typedef union {
    ELEMENT value;
    uint words[(sizeof(ELEMENT) + 3) / 4];
} NAMED(Words);

INLINE void NAMED(publish)(global ulong *link, ELEMENT value) {
    const NAMED(Words) parts = {value};
    for (int i = 0; i < (int)(sizeof parts / 4); ++i) link[i] = 1UL << 32 | parts.words[i];
}

INLINE ELEMENT NAMED(total_of)(global ulong *chains, long row, long parts, int level, long first, int count) {
    ELEMENT values[32];
    for (int entry = 0; entry < count; ++entry) {
        global const ulong *link = NAMED(link)(chains, row, parts, level, first + entry);
        NAMED(Words) read;
        for (int i = 0; i < (int)(sizeof read / 4); ++i) read.words[i] = (uint)link[i];
        values[entry] = read.value;
    }
    NAMED(double_up)(values, count);
    return values[count - 1];
}

kernel void NAMED(scan)(PARAMETERS) {
    enum { OfGroups, OfRuns, OfParts, OfLevel, OfChain, Finish };
    const Launch launch = {given.domain};
    const Domain *domain = &launch.domain;
    const long step = domain->round, rows = rows_in(domain), columns = side_of(domain, 3);
    const long groups = (columns + 3) / 4, runs = (columns + 127) / 128, parts = (columns + 4095) / 4096;
    const long in_a_row = step == OfGroups || step == Finish ? groups : step == OfRuns ? runs : parts;
    const long row = get_global_id(0) / in_a_row, own = get_global_id(0) % in_a_row;
    if (row >= rows) return;
    const Position start = start_of_row(domain, row);
    global ELEMENT *of_groups = (global ELEMENT *)work + row * (groups + runs + parts);
    global ELEMENT *of_runs = of_groups + groups, *of_parts = of_runs + runs;
    global ulong *chains = POINTER(ulong, CHAINS, given.STREAM.chains);
    const long whole_row = row_of(domain, start), all_parts = (domain->extent[3] + 4095) / 4096;
    const long part = domain->start[3] / 4096 + own;

    if (step == OfRuns) {
        of_runs[own] = NAMED(precede)(of_groups + 32 * own, min(32L, groups - 32 * own));
    } else if (step == OfParts) {
        const ELEMENT total = NAMED(precede)(of_runs + 32 * own, min(32L, runs - 32 * own));
        if (all_parts > 1) NAMED(publish)(NAMED(link)(chains, whole_row, all_parts, 0, part), total);
    } else if (step == OfLevel) {
        const int level = domain->sweeps; // the last part of each 32 of its entries publishes their total
        const long entry = part >> 5 * (level + 1);
        if (part + 1 == (entry + 1) << 5 * (level + 1))
            NAMED(publish)(NAMED(link)(chains, whole_row, all_parts, level + 1, entry),
                           NAMED(total_of)(chains, whole_row, all_parts, level, 32 * entry, 32));
    } else if (step == OfChain) {
        ELEMENT before = IDENTITY;
        for (int level = 6; level >= 0; --level) {
            const long entry = part >> 5 * level, earlier = entry % 32;
            if (earlier > 0)
                before = COMBINE(before, NAMED(total_of)(chains, whole_row, all_parts, level, entry - earlier, earlier));
        }
        of_parts[own] = before;
    } else {
        global ELEMENT *group = POINTER(ELEMENT, TARGET, given.STREAM.target) + OFFSET(given.STREAM, start) + 4 * own;
        ELEMENT through = IDENTITY;
        for (int i = 0; i < min(4L, columns - 4 * own); ++i) {
            through = COMBINE(through, group[i]);
            if (step == OfGroups) continue;
            ELEMENT value = COMBINE(of_groups[own], through);
            if (domain->extent[3] > 128) value = COMBINE(of_runs[own / 32], value);
            if (all_parts > 1) value = COMBINE(of_parts[own / 1024], value);
            group[i] = value;
        }
        if (step == OfGroups) of_groups[own] = through;
    }
}

#undef NAMED
#undef ELEMENT
#undef COMBINE
#undef IDENTITY
#undef STREAM
#undef TARGET
#undef CHAINS

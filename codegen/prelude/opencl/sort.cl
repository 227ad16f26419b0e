// One round of streamSort. Each work-item counts the digits in a run of keys; the runtime turns all the counts into
// places; and each then moves its keys there. The types and the order are defined above.

typedef struct {
    Domain domain;
    Elements keys OPERAND, values OPERAND;
} Given;
SIZE_IS(Given, SPRAT_LAUNCH_SIZE);

#define DIGIT_OF(key) (ORDER(key) >> 8 * (given.domain.round - 1) & 255)
#define FOR_EACH_KEY(i)                                                                                                \
    for (long i = item * given.domain.tile[3]; i < min((item + 1) * given.domain.tile[3], given.domain.extent[3]); ++i)

kernel void count(PARAMETERS) {
    const long item = get_global_id(0), items = given.domain.tiles[3];
    if (item >= items) return;
    global const Key *keys = POINTER(Key, keys_source, given.keys.source);
    uint counts[256] = {0};
    FOR_EACH_KEY(i) ++counts[DIGIT_OF(keys[i])];
    for (int digit = 0; digit < 256; ++digit) ((global long *)work)[digit * items + item] = counts[digit];
}

kernel void run(PARAMETERS) {
    const long item = get_global_id(0), items = given.domain.tiles[3];
    if (item >= items) return;
    global const Key *keys = POINTER(Key, keys_source, given.keys.source);
    long places[256];
    for (int digit = 0; digit < 256; ++digit) places[digit] = ((global const long *)work)[digit * items + item];
    FOR_EACH_KEY(i) {
        const long place = places[DIGIT_OF(keys[i])]++;
        POINTER(Key, keys_target, given.keys.target)[place] = keys[i];
#ifdef VALUE
        POINTER(VALUE, values_target, given.values.target)[place] = POINTER(VALUE, values_source, given.values.source)[i];
#endif
    }
}

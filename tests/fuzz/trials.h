/* Runs each sequence of a program on many arguments, in plain C and in SPRAT, and stops at the first difference.
 *
 * Usage of such a program: PROGRAM [SEQUENCE [TRIAL]] */
#include "layouts.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Elements ---- */

static double real_at(const Member *member, const char *element) {
    const void *place = element + member->offset;
    return member->size == sizeof(float) ? *(const float *)place : *(const double *)place;
}

/* All NaNs count as one, as their sign and payload are not promised. */
OUT_OF_LINE uint64_t bits_at(const Member *member, const char *element) {
    if (member->kind == REAL && isnan(real_at(member, element))) return UINT64_MAX;
    uint64_t bits = 0;
    memcpy(&bits, element + member->offset, member->size);
    return bits;
}

static const Member *first_difference(const Element *type, const char *a, const char *b) {
    for (const Member *member = type->members; member->size; member++)
        if (bits_at(member, a) != bits_at(member, b)) return member;
    return NULL;
}

/* Few different keys, so that stability shows; or keys that differ in their low bytes alone. */
static uint64_t awkward_key(uint64_t bits, long kinds) {
    return kinds < 9 ? bits % kinds * 0x9e3779b97f4a7c15 : bits % 700;
}

static double awkward_real(double usual) {
    static const double reals[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 0x1p-140, -0x1p-140, -0x1p-1070};
    return chance(20) ? reals[between(0, sizeof reals / sizeof *reals - 1)] : usual;
}

/* Reals lie between -1 and 1, where the kernels keep them. */
OUT_OF_LINE void fill_randomly(const Buffer *buffer) {
    const Element *type = buffer->first->element;
    const Role role = buffer->first->role;
    for (const Member *member = type->members; member->size; member++) {
        char *place = buffer->actual + member->offset;
        const long kinds = role == LINE && chance(60) ? between(1, 12) : 0;
        for (long i = 0, start = 0; i < buffer->length; i++, place += type->size) {
            uint64_t bits = random_bits();
            if (role == INDICES) bits = bits % 48 - 2;
            if (role == STARTS) bits = start += bits % 16 ? bits / 16 % 5 : bits / 16 % 40;
            if (kinds) bits = awkward_key(bits, kinds);
            const double real = kinds ? awkward_real((int64_t)bits * 0x1p-63) : (int64_t)bits * 0x1p-63;
            if (member->kind == REAL && member->size == 4)
                *(float *)place = real;
            else if (member->kind == REAL)
                *(double *)place = real;
            else if (member->size == 1)
                *place = member->kind == FLAG ? bits & 1 : bits;
            else if (member->size == 2)
                *(uint16_t *)place = bits;
            else if (member->size == 4)
                *(uint32_t *)place = bits;
            else
                *(uint64_t *)place = bits;
        }
    }
}

/* ---- Saying what went wrong ---- */

/* Written beforehand, so that a crash or a run-time error can name its trial too. */
static char description[16384];
static int description_length;

#define DESCRIBE(...)                                                                                                  \
    (description_length +=                                                                                             \
     snprintf(description + description_length, sizeof description - description_length, __VA_ARGS__))

OUT_OF_LINE void describe_numbers(const char *before, const long *numbers, int count) {
    for (int d = 0; d < count; d++) DESCRIBE("%s%s%ld", d ? "" : before, d ? ", " : "(", numbers[d]);
    DESCRIBE(")");
}

OUT_OF_LINE void describe(const Trial *trial, long number) {
    description_length = 0;
    DESCRIBE("in sequence %s, trial %ld, with %ld repeats", trial->sequence->name, number, trial->repeats);
    describe_numbers(" on the domain ", trial->domain, trial->sequence->rank);
    for (int i = 0; i < trial->argument_count; i++) {
        const Parameter *parameter = &trial->sequence->parameters[i];
        const Argument *argument = &trial->arguments[i];
        const Buffer *buffer = argument->buffer;
        long extent[DIMENSIONS];
        DESCRIBE("\n  %s", parameter->name);
        describe_numbers(" has shape ", argument->extent, parameter->rank);
        describe_numbers(" from ", argument->start, buffer->form == FLAT ? 1 : parameter->rank);
        if (buffer->form == STACK) DESCRIBE(" of slice %ld", argument->slice);
        DESCRIBE(" of %sstream %d", buffer->wrapped ? "wrapped " : buffer->blank ? "blank " : "", buffer->number);
        describe_numbers(" ", extent, stream_shape(buffer, extent));
    }
    DESCRIBE("\n");
}

static void print_description(void) { (void)!write(STDERR_FILENO, description, description_length); }

static void on_crash(int number) {
    print_description();
    signal(number, SIG_DFL);
    raise(number);
}

OUT_OF_LINE void fail_with_values(const Member *member, const char *actual, const char *expected) {
    if (member->kind == REAL)
        fprintf(stderr, "%s is %.17g, but plain C gives %.17g\n", member->name, real_at(member, actual),
                real_at(member, expected));
    else
        fprintf(stderr, "%s is %#lx, but plain C gives %#lx\n", member->name, bits_at(member, actual),
                bits_at(member, expected));
    exit(1);
}

/* ---- Comparing ---- */

/* Inexact sums go here, and must agree between runs. */
static uint64_t digest;

OUT_OF_LINE void add_to_digest(const Element *type, const void *element) {
    digest = (digest ^ bits_at(type->members, element)) * 0x100000001b3;
    digest ^= digest >> 29;
}

/* What the host sees in mid-sequence: plain C notes it, and SPRAT must see the same. */
static long observations[4096][MOST_WORDS], observation_count;

OUT_OF_LINE void note_value(const Element *type, const void *element) {
    memcpy(observations[observation_count++], element, type->size);
}

OUT_OF_LINE void check_value(const Element *type, const void *element, const char *name, int line) {
    const char *expected = (const char *)observations[observation_count++];
    const Member *member = first_difference(type, element, expected);
    if (!member) return;
    fprintf(stderr, "at line %d, %s", line, name);
    fail_with_values(member, element, expected);
}

#define NOTE(T, variable) note_value(&element_##T, &variable)
#define CHECK(T, variable) check_value(&element_##T, &variable, #variable, __LINE__)

OUT_OF_LINE void compare(const Buffer *buffer) {
    const Element *type = buffer->first->element;
    if (buffer->first->role == UNORDERED || buffer->first->role == ROUGH) {
        for (long i = 0; i < buffer->length; i++) add_to_digest(type, buffer->actual + i * type->size);
        return;
    }
    if (!memcmp(buffer->actual, buffer->expected, buffer->length * type->size)) return;
    for (long i = 0; i < buffer->length; i++) {
        const char *actual = buffer->actual + i * type->size, *expected = buffer->expected + i * type->size;
        const Member *member = first_difference(type, actual, expected);
        if (!member) continue;
        long extent[DIMENSIONS], inner = buffer->length;
        fprintf(stderr, "stream %d, element ", buffer->number);
        for (int d = 0, rank = stream_shape(buffer, extent); d < rank; d++)
            fprintf(stderr, "[%ld]", i / (inner /= extent[d]) % extent[d]);
        fail_with_values(member, actual, expected);
    }
}

/* ---- Running ---- */

/* Fails if the arguments are ones that the language refuses. */
OUT_OF_LINE bool run_trial(Trial *trial) {
    Buffer *const first = trial->buffers, *const end = first + trial->buffer_count;
    for (Buffer *buffer = first; buffer < end; buffer++) {
        const long size = buffer->first->element->size;
        buffer->length = length_of(buffer->extent) * (buffer->form == STACK ? SLICES : 1);
        buffer->actual = calloc(buffer->length + 1, size);
        if (!buffer->blank) fill_randomly(buffer);
        buffer->expected = memcpy(malloc((buffer->length + 1) * size), buffer->actual, buffer->length * size);
    }
    for (int i = 0; i < trial->argument_count; i++) trial->arguments[i].view = view_of(&trial->arguments[i]);

    call_was_illegal = false;
    observation_count = 0;
    trial->sequence->in_plain_c(trial);
    if (!call_was_illegal) {
        observation_count = 0;
        for (Buffer *buffer = first; buffer < end; buffer++) buffer->first->element->open(buffer);
        trial->sequence->in_sprat(trial);
        for (Buffer *buffer = first; buffer < end; buffer++) buffer->first->element->close(buffer);
        for (Buffer *buffer = first; buffer < end; buffer++) compare(buffer);
    }
    for (Buffer *buffer = first; buffer < end; buffer++) free(buffer->actual), free(buffer->expected);
    return !call_was_illegal;
}

typedef struct {
    long seed, trials, large_trials, most_work;
} Effort;

/* Each trial has a seed of its own, so that it can be run alone. */
OUT_OF_LINE void run_numbered_trial(const Sequence *sequence, long position, long number, Effort effort) {
    static Trial trial;
    const long spacing = effort.trials / effort.large_trials, turn = number % spacing;
    const Size size = turn == spacing / 2                          ? LARGE
                      : turn == spacing - 1                        ? TALL
                      : turn == spacing / 4 && sequence->long_rows ? WIDE
                                                                   : SMALL;
    random_state = effort.seed << 32 ^ position << 24 ^ number;
    random_state = random_bits();
    for (int tries = 0; tries < 100; tries++) {
        draw_trial(&trial, sequence, size, effort.most_work);
        describe(&trial, number);
        if (run_trial(&trial)) return;
    }
    fputs("found no arguments that the language allows\n", stderr);
    exit(1);
}

static int run_sequences(const Sequence *const *sequences, Effort effort, int argc, char **argv) {
    atexit(print_description);
    signal(SIGSEGV, on_crash), signal(SIGBUS, on_crash), signal(SIGABRT, on_crash), signal(SIGFPE, on_crash);
    long passed = 0;
    for (long position = 0; sequences[position]; position++)
        for (long number = 0; number < effort.trials; number++) {
            if ((argc > 1 && strcmp(argv[1], sequences[position]->name)) || (argc > 2 && atol(argv[2]) != number))
                continue;
            run_numbered_trial(sequences[position], position, number, effort);
            passed++;
        }
    description_length = 0;
    printf("%ld trials agree with plain C\ninexact sums: %016lx\n", passed, digest);
    return passed == 0;
}

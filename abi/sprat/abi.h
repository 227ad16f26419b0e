/* Everything that compiled programs and the runtime know of each other.
 *
 * It is C, and includes no system header, because host code, generated C++ and generated CUDA all read it.
 * Programs do not use it directly; any change to a layout or a meaning raises SPRAT_ABI_VERSION. */
#ifndef SPRAT_ABI_H
#define SPRAT_ABI_H

#include "stream.h"
#include "variant.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SPRAT_ABI_VERSION = 3, SPRAT_MAX_RANK = 4 };

/* A line of the user's program. */
typedef struct SpratSite {
    const char *sprat_file;
    int sprat_line;
} SpratSite;

typedef struct SpratKernel SpratKernel;

/* One `variant` declaration. Its functions take a pointer for each parameter, to a SpratArray or to the value. */
typedef struct SpratVariant {
    const SpratKernel *kernel;
    const char *name;
    SpratSite site;
    int is_cuda;
    int (*run)(const SpratContext *context, const void *const *arguments); /* null if it was left out of the build */
    int (*applies)(const void *const *arguments);                          /* null without a condition */
    long tune_count;
    const long *tunes;
    const char *spelling; /* of the declaration, which a header may give to several files */

    /* Set by sprat_add_variant. `load` finds the CUDA libraries of its program, and gives null, or why it could not. */
    const char *(*load)(void);
    struct SpratVariant *next;
} SpratVariant;

/* Host code needs neither launches nor descriptions, and is spared their names. */
#ifndef SPRAT_HOST_CODE

/* ---- Launches: what the runtime hands to a kernel's code ----
 *
 * Here every shape has four *axes*: a stream of rank r takes the last r, and the others have extent 1.
 * Strides count elements and are never negative, and the stride of the last axis is always 1.
 *
 * A launch is one block of memory: a SpratDomain, then each parameter's operand at the offset that its
 * SpratParameter gives. Pointers in it address the memory of the processor that runs it. A stream's buffer starts
 * on a multiple of 16 bytes. No launch has an empty domain. Nothing that a launch reads overlaps what it writes, except
 * element for element. */

enum { SPRAT_AXES = 4, SPRAT_MAX_LANES = 128, SPRAT_LAUNCH_ALIGNMENT = 16 };

/* The first thing that a checked kernel found, in row-major order of the domain. */
typedef struct SpratFinding {
    unsigned long long element; /* row-major position; the runtime starts it at ~0, which means "nothing" */
    long value, limit;          /* the subscript, and the extent that it missed; or the rival element */
    int check;                  /* an index into SpratKernel.checks */
    int lock;                   /* starts at 0 */
} SpratFinding;

/* The domain, and the box of it that a launch runs, cut into tiles which are numbered in row-major order.
 *
 * That box is all of the domain, except where a CPU runs part of a map, and in a *piece*: some of the first dimension
 * of a call. At rank 1 a piece starts on a multiple of SPRAT_MAX_LANES, or if it is ordered, of SPRAT_PART. Positions
 * and operands are those of the whole call, but a reduction's tiles count from the start. A piece of a position-blind
 * kernel that does not reduce is given a domain of its own instead.
 *
 * A reduction gives each tile `lanes` accumulators that start at the identity. The tile's elements are
 * taken in row-major order, and each goes to the lane (its column within the tile) modulo `lanes`. Then:
 *   - if `keeps_columns`, each lane is a result, stored at (tile 0, tile 1, tile 2, column);
 *   - otherwise lane j takes in lane j + w, for w = lanes / 2, ..., 2, 1, and lane 0 is stored at
 *     (tile 0, tile 1, tile 2, tile 3).
 * Every processor does exactly this, so equal tilings give equal bits. */
typedef struct SpratDomain {
    long extent[SPRAT_AXES];
    long tile[SPRAT_AXES];  /* in a reduction, tile[3] is a multiple of SPRAT_MAX_LANES, or at least extent[3] */
    long tiles[SPRAT_AXES]; /* how many tiles cover each axis */
    int rank;
    int lanes;             /* reductions: the least power of two >= min(extent[3], SPRAT_MAX_LANES) */
    int keeps_columns;     /* reductions: if set, tile[3] <= lanes */
    int sweeps;            /* a pass of sweeps: how many */
    SpratFinding *finding; /* kernels with checks */
    long start[SPRAT_AXES], end[SPRAT_AXES];
    /* An ordered kernel or a sort: zeroed words, of which the first counts the tiles begun. */
    unsigned long long *state;
    long round; /* a sort: see SpratSort */
} SpratDomain;

/* The operand of an in, out, inout or reduce parameter. A stream<void> has none. */
typedef struct SpratElements {
    void *target;       /* out, inout, reduce: where element (0, 0, 0, 0) goes, or null to store none (see SpratLink) */
    const void *source; /* in, inout: where it comes from; an inout may move to another buffer */
    long stride[SPRAT_AXES - 1];
} SpratElements;

/* The operand of a gather parameter. An empty argument has the bounds [0, 1) over one zeroed element. */
typedef struct SpratWindow {
    const void *origin; /* position (0, 0, 0, 0), which need not itself be readable */
    long stride[SPRAT_AXES - 1];
    long low[SPRAT_AXES], high[SPRAT_AXES]; /* the edge rule applies outside [low, high); low is 0 except for a halo */
    long extent[SPRAT_MAX_RANK];            /* what extentof gives: by dimension, not by axis */
} SpratWindow;

/* ---- Scans, appends, scatters and sorts ----
 *
 * A kernel that scans, or appends in order, is *ordered*. Its tiles are runs of the row-major order, and begin in that
 * order. Each publishes its total on a *chain*, where later ones wait for it: see prelude/irregular/chain.h. Its reduce
 * parameters are stored like out parameters, for its `combine` to reduce.
 *
 * A scan cuts each row into *parts* of SPRAT_PART elements, those into 32 runs, and those into 32 groups of 4.
 *   - A group is scanned from left to right, starting from the identity.
 *   - Each element then takes in, on its left, what precedes its group in the run; then, if the row is longer than a
 *     run, what precedes its run in the part; then, if it is longer than a part, what the chain has before its part.
 *   - What precedes one of 32 is the identity for the first. For the others it is found from the last values of those
 *     before, by letting each take in the one at distance 1, then 2, 4, 8 and 16.
 * Every processor does exactly this, so a row's bits depend on that row alone.
 *
 * On a CPU an ordered tile is whole rows, or part of one, which for a scan is a multiple of SPRAT_PART. On a GPU it is
 * one part, or as many rows as fit in one when each is given `lanes` places, a power of two; tiles[2] then covers the
 * rows of all planes. */
enum { SPRAT_PART = 4096, SPRAT_STAGE_BYTES = 1 << 18 /* what a CPU's tile can hold back of its output */ };

/* The 8-byte words in a chain of `count` values of `size` bytes. Hundreds of a GPU's blocks wait for the same few
 * values, so each has cache lines of its own. */
#define SPRAT_CHAIN_WORDS(count, size) (((count) + (count) / 31) * (((size) + 63) / 64 * 16))

typedef struct SpratScan {
    SpratElements elements;
    unsigned long long *chains; /* zeroed; one for each row, of its parts, if it has several */
} SpratScan;

typedef struct SpratAppend {
    void *target;
    long extent[1];
    long *count;               /* zeroed; it ends as the number of pushes, even if they do not fit */
    unsigned long long *chain; /* zeroed; of the tiles' counts, as longs, if the kernel keeps their order */
} SpratAppend;

/* Which element last assigned to a place, counting from 1. */
typedef struct SpratOwner {
    long element;
    int lock;
} SpratOwner;

typedef struct SpratScatter {
    SpratWindow window; /* its bounds are the argument's own, and may be empty */
    long span;          /* from its first element to beyond its last */
    SpratOwner *owners; /* zeroed; the parameter's `owners` for each element of the span */
} SpratScatter;

/* A sort is a kernel whose inout parameters are the keys and perhaps the values. Round 0 counts the keys' bytes. Round
 * r then moves both from `source` to `target`, in the order of byte r - 1. The domain's `state` points to this. */
typedef struct SpratSort {
    unsigned long long begun[9];       /* the tiles of each round */
    unsigned long long totals[8][256]; /* then come 256 words for each tile */
} SpratSort;

/* The operand of a value parameter is this, with the value's own bytes SPRAT_VALUE_OFFSET after its start. */
typedef struct SpratValue {
    const void *source; /* the element of a one-element stream, or null to use the bytes that follow */
} SpratValue;
enum { SPRAT_VALUE_OFFSET = 16 };

/* ---- Kernels: what the compiler tells the runtime ---- */

typedef enum SpratMode {
    SPRAT_VALUE,
    SPRAT_IN,
    SPRAT_OUT,
    SPRAT_INOUT,
    SPRAT_GATHER,
    SPRAT_REDUCE,
    SPRAT_SCAN,
    SPRAT_SCATTER,
    SPRAT_APPEND
} SpratMode;

/* Where a gather reads along one axis, before its edge rule. */
typedef struct SpratReach {
    int bounded; /* if set, every subscript is relative and lies in [lowest, highest] */
    int halo;    /* if set, the edge rule is halo; otherwise reads stay inside the argument */
    long lowest, highest;
    int mirrors, wraps; /* set where only that edge rule keeps it from being bounded */
} SpratReach;

typedef enum SpratUpdate {
    SPRAT_ANY_UPDATE,
    SPRAT_ADD,
    SPRAT_BIT_AND,
    SPRAT_BIT_OR,
    SPRAT_BIT_XOR,
    SPRAT_MIN,
    SPRAT_MAX
} SpratUpdate;

/* The one operation that changes a scatter, and the numbers that it works on. Copies of it can then be merged. */
typedef struct SpratAccumulation {
    SpratUpdate update;
    SpratKind kind;
    int size;
} SpratAccumulation;

typedef struct SpratParameter {
    const char *name;
    SpratMode mode;
    long element_size;            /* 0 for stream<void> */
    long offset;                  /* of its operand in a launch */
    int min_rank, max_rank;       /* gather, scatter, append: the ranks that its argument may have */
    int has_domain_rank;          /* gather, scatter: its argument must have the domain's rank */
    SpratReach reach[SPRAT_AXES]; /* gather */
    union {
        const void *identity;    /* reduce, scan: element_size bytes */
        const char *significant; /* a value that is a struct, or null: for each byte '1', or '0' if it is padding */
    };
    SpratKind element_kind;
    long owners;                    /* scatter: in how many places of an element --check watches for conflicts */
    SpratAccumulation accumulation; /* scatter */
} SpratParameter;

typedef enum SpratCheckKind {
    SPRAT_CHECK_DIVISOR,
    SPRAT_CHECK_ARRAY,
    SPRAT_CHECK_GATHER,
    SPRAT_CHECK_SCATTER,
    SPRAT_CHECK_CONFLICT
} SpratCheckKind;

/* A place where a kernel built with --check may find something. */
typedef struct SpratCheck {
    SpratCheckKind kind;
    SpratSite site;
    const char *subject; /* the array or parameter, or "" */
} SpratCheck;

/* A loop in a kernel whose length follows an extent or an integer value parameter. The work for one element is
 * about the sum, over the loops that hold no other, of the product of their bounds and those of the loops around. */
typedef struct SpratLoop {
    int parameter; /* a gather or a value, or -1 for the domain */
    int dimension; /* whose extent bounds it, or -1 for a value */
    int within;    /* the earlier SpratLoop that holds it, or -1 */
} SpratLoop;

/* The subscripts of gathers that no SpratReach bounds, in postfix order. Each term but a read leaves an integer of its
 * own type. A gather has all its reads here, or none. */
typedef enum SpratTermOp {
    SPRAT_TERM_UNKNOWN,
    SPRAT_TERM_LITERAL, /* `number` */
    SPRAT_TERM_INDEX,   /* in dimension `number` */
    SPRAT_TERM_EXTENT,  /* likewise, of `parameter`, or with -1 of the domain */
    SPRAT_TERM_VALUE,   /* what `parameter` holds `number` bytes from its start */
    SPRAT_TERM_CONVERT, /* takes one */
    SPRAT_TERM_OR_IDLE, /* takes one, in place of which an idle lane may have 0. Those that follow take two */
    SPRAT_TERM_ADD,
    SPRAT_TERM_SUBTRACT,
    SPRAT_TERM_MULTIPLY,
    SPRAT_TERM_DIVIDE,
    SPRAT_TERM_REMAINDER,
    SPRAT_TERM_SHIFT_RIGHT,
    SPRAT_TERM_BIT_AND,
    SPRAT_TERM_EITHER, /* one of them, or any value between */
    /* Takes all that is left, as a position in `parameter`; with nothing left, it is the element's own. `number` has a
     * bit for each axis that wraps or is mirrored. */
    SPRAT_TERM_READ
} SpratTermOp;

typedef struct SpratTerm {
    SpratTermOp op;
    int bits, is_signed;
    int parameter;
    long number;
} SpratTerm;

typedef enum SpratInstructionSet { SPRAT_X86_64, SPRAT_AVX2, SPRAT_AVX512, SPRAT_INSTRUCTION_SETS } SpratInstructionSet;

/* Runs tiles [first, last) of a launch on the calling thread. The three builds need x86-64, x86-64-v3 and
 * x86-64-v4, and all expect the default floating-point environment. */
typedef void SpratCpuEntry(const void *launch, long first, long last);

enum {
    SPRAT_KERNEL_PRINTS = 1,             /* runs on one CPU thread, tile after tile, before its call returns */
    SPRAT_KERNEL_POSITION_BLIND = 2,     /* uses no index, extent or gather, so a map's axes may be merged */
    SPRAT_KERNEL_ANY_ORDER = 4,          /* its reductions give the same bits under every tiling */
    SPRAT_KERNEL_UNEVEN = 8,             /* has a loop whose length may differ between elements or calls */
    SPRAT_KERNEL_FAST_MATH = 16,         /* may run with subnormals flushed */
    SPRAT_KERNEL_NEEDS_OWN_EXTENTS = 32, /* has a loop that might not end if tried on a smaller domain */
    SPRAT_KERNEL_IRREGULAR = 64,         /* scans, scatters, appends or sorts, and so always runs alone */
    SPRAT_KERNEL_ORDERED = 128,
    SPRAT_KERNEL_EXPANDS = 256,  /* an element may push more than once */
    SPRAT_KERNEL_HAS_BINS = 512, /* accumulates in copies of a scatter, so a GPU runs it in tiles, like a reduction */
    SPRAT_KERNEL_SORTS = 1024,
    SPRAT_KERNEL_RAGGED = 2048,    /* has a loop whose length differs between the elements of one call */
    SPRAT_KERNEL_TASK = 4096,      /* has no code and no domain, only variants */
    SPRAT_KERNEL_OPENCL = 8192,    /* its description goes on to `opencl`, which older ones lack */
    SPRAT_KERNEL_HAS_TERMS = 16384 /* and on to `terms` */
};

/* A GPU entry takes the launch by value as its one argument, in blocks of at most 256 threads, except a sort.
 *   Reduce: a one-dimensional grid of whole warps, with max(1, lanes / 4) threads for each tile.
 *   Ordered: a block of 256 threads for each tile. Sort: one of SPRAT_SORT_THREADS, each with `gpu_pack` keys.
 *   Map: tiles are ignored. x runs along the columns, y along axis 2, and the grid's z along axes 0 and 1
 *     (blockDim.z is 1). y and z loop if the grid is too small.
 *   A map's compact entry is faster, but takes only launches whose y and z need no loop, whose extents, bounds and
 *     strides are all under SPRAT_COMPACT_LIMIT, and whose rank is at most `gpu_compact_axes` (or, if it is
 *     position-blind, whose earlier axes have extent 1). A thread takes `gpu_pack` consecutive columns; cover
 *     gpu_pack - 1 more of them than there are, since rows are shifted into alignment. */
enum { SPRAT_COMPACT_LIMIT = 0x7fff0000, SPRAT_SORT_THREADS = 512 };

/* A kernel's OpenCL C. Every entry takes the launch, a buffer to work in, one for findings, and then the buffers of the
 * parameters' pointers: an inout's target and source, a scan's target and chains, an append's target and count, and the
 * one that any other uses. In the launch, those pointers are offsets in bytes. prelude/opencl/ has the rest.
 *   `run` and `run_compact` are a map's entries, as above. A kernel with bins has only the first, as do scans.
 *   A reduction's `run` has a work-item for each lane of each tile, in groups of SPRAT_MAX_LANES.
 *   An ordered append, or a sort, has `count` and `run`. Between them, the counts become offsets.
 *   `scan<parameter>` then makes a scan of what `run` has stored. */
typedef struct SpratOpenCl {
    const char *source; /* of the whole file, or null */
    const char *absent; /* why it is null */
    int number;         /* SPRAT_KERNEL, which selects its part */
    unsigned needs;
    int pack; /* in place of gpu_pack */
} SpratOpenCl;

enum {
    SPRAT_NEEDS_DOUBLES = 1,
    SPRAT_NEEDS_SUBNORMALS = 2,     /* of floats */
    SPRAT_NEEDS_EXACT_DIVISION = 4, /* and roots, of floats */
    SPRAT_NEEDS_LONG_ATOMICS = 8,
    SPRAT_NEEDS_LAUNCH_IN_MEMORY = 16, /* in a buffer, not by value */
    SPRAT_NEEDS_COUNTING = 32          /* it appends in order */
};

/* ---- Several calls in one launch ----
 *
 * The compiler proposes such kernels, and the runtime uses one when the queued calls' real arguments allow it.
 * Indices here are of the proposed kernel's parameters, and -1 means none. */

/* What a fused kernel does with one parameter of one of its parts. */
typedef struct SpratLink {
    int slot; /* arguments with one slot are taken to be the same elements, and others to be apart from those written */
    int source;   /* reads this argument's elements or value */
    int target;   /* stores its slot, if this argument is the last to write that */
    int optional; /* if set, `target` may be null; with no `target`, nothing may read the slot's stream afterwards */
} SpratLink;

/* A pass runs a stencil several times over overlapping tiles, each of which stays inside one GPU block. Between two
 * sweeps, each stream that is read takes its next values from one of the stencil's parameters p: those that p read
 * (the carry 2 * p), or those that it wrote (2 * p + 1). */
enum { SPRAT_MOST_SWEEPS = 8, SPRAT_STORED_SWEEPS = 3 };

/* What a pass does with one parameter of its stencil. The pass's parameter of the same index takes the first call's
 * argument if that is read; a value has become an array with one for each sweep. */
typedef struct SpratRole {
    unsigned long long carries;       /* a bit for each carry that it allows, or 0 if it is not kept in the tile */
    int odd_source;                   /* gather(halo): takes the second call's argument, for what lies around it */
    int targets[SPRAT_STORED_SWEEPS]; /* store what the last sweep wrote, the one before, and so on; each may be null */
} SpratRole;

/* The tiles of a pass's SpratDomain are what each block stores: `block`, less a margin on each side of the sweeps times
 * `radius`, and along the rows a multiple of 4. Where `block` is 0, a tile may have any length. No extent is less than
 * `radius`. Its GPU entry takes a one-dimensional grid, with a block for each. */
typedef struct SpratPass {
    const SpratRole *roles;
    int schedule; /* a value: an int for each parameter of the stencil, which is its carry */
    int most_sweeps;
    long block[SPRAT_AXES], radius[SPRAT_AXES];
    int flush[SPRAT_AXES]; /* if set, the first and the last tile also store their outer margins */
    int gpu_threads, gpu_shared_bytes;
} SpratPass;

struct SpratKernel {
    int abi_version; /* first, and never moved */
    const char *name;
    SpratSite site;
    unsigned flags;
    int min_rank, max_rank; /* of the domain */
    int parameter_count;
    const SpratParameter *parameters;
    long launch_size;

    /* For a reduction: the kernel that combines its tiles' results, repeated until one tile is left along each
     * reduced axis. It has an in parameter for each reduce parameter, then those reduce parameters. It is
     * position-blind, and its own `combine` is itself. */
    const SpratKernel *combine;

    /* Estimates for one element, from which a time is predicted before any is measured. */
    double operations, bytes;
    int vectorised;

    int check_count;
    const SpratCheck *checks;

    SpratCpuEntry *cpu[SPRAT_INSTRUCTION_SETS];
    const void *gpu_image;         /* a fat binary shared by the file's kernels, or null */
    const char *gpu_entry;         /* its name there */
    const char *gpu_absent;        /* why there is no image, or null. A simulated GPU needs none */
    const char *gpu_compact_entry; /* or null */
    int gpu_compact_axes, gpu_pack;

    /* Equal for kernels with the same code, flags and compiler, wherever in whichever file they stand. */
    unsigned long long fingerprint;

    /* Where there are any, `operations` is for one turn of each. */
    int loop_count;
    const SpratLoop *loops;

    const char *unsplit; /* why processors cannot share a call, or null */

    SpratVariant **variants; /* where the list of them starts, or null if it can have none */

    /* Proposed kernels whose first part is this one: the fused ones, best first, and its pass or null. */
    int fusion_count;
    const SpratKernel *const *fusions;
    const SpratKernel *repeated;
    const char *unfused; /* lines that say why the calls after its own are not fused with them, or null */

    /* In a proposed kernel: the kernels that it stands for, then their parameters' links one after another, or a pass.
     */
    int part_count;
    const SpratKernel *const *parts;
    const SpratLink *links;
    const SpratPass *pass;

    SpratOpenCl opencl;

    int term_count;
    const SpratTerm *terms;
};

#endif

/* ---- Host code: what stream calls and kernel calls are lowered to ---- */

/* `host_bytes` is the size of the host array, or this where the program gave a pointer. */
enum { SPRAT_SIZE_UNKNOWN = -1 };

typedef enum SpratOrigin {
    SPRAT_DECLARED,
    SPRAT_ALLOCATED,
    SPRAT_WRAPPED,
    SPRAT_WRAPPED_UNTIL_FREED /* the program is seen to free it, so the memory outlasts any queued call */
} SpratOrigin;

/* Shapes and indices here are by dimension, as the program wrote them: `count` numbers. */
SpratStream sprat_stream_make(SpratSite site, SpratOrigin origin, SpratType type, void *host, long host_bytes,
                              int count, const long *extents);
void sprat_stream_leave(const SpratStream *declared); /* at the end of its block */
void sprat_stream_free(SpratSite site, const SpratStream *stream);

/* `type` is what the program takes the elements for. A handle from a library's caller may have any. */
void sprat_stream_read(SpratSite site, const SpratStream *stream, SpratType type, const void *host, long host_bytes);
void sprat_stream_write(SpratSite site, const SpratStream *stream, SpratType type, void *host, long host_bytes);
void sprat_stream_get(SpratSite site, const SpratStream *stream, SpratType type, int count, const long *indices,
                      void *value);
void sprat_stream_set(SpratSite site, const SpratStream *stream, SpratType type, int count, const long *indices,
                      const void *value);
void sprat_stream_fill(SpratSite site, const SpratStream *stream, SpratType type, const void *value);
void sprat_stream_copy(SpratSite site, const SpratStream *to, const SpratStream *from);

/* `ranges` holds a start and a length for each of `count` dimensions. */
SpratStream sprat_stream_view(SpratSite site, const SpratStream *stream, int count, const long *ranges);
SpratStream sprat_stream_slice(SpratSite site, const SpratStream *stream, long index);
SpratStream sprat_stream_reshape(SpratSite site, const SpratStream *stream, int count, const long *extents);

long sprat_stream_rank(SpratSite site, const SpratStream *stream);
long sprat_stream_extent(SpratSite site, const SpratStream *stream, long dimension);
long sprat_stream_length(SpratSite site, const SpratStream *stream);
void sprat_stream_sync(SpratSite site);

/* One argument of a kernel call: a stream or, where that is null, a value's bytes or a result's place.
 * Both are null for a discarded result. */
typedef struct SpratArgument {
    const SpratStream *sprat_stream;
    void *sprat_host;
    int sprat_last_use; /* nothing will read what the stream holds after this call */
} SpratArgument;

/* Returns how many values the kernel appended, or 0. */
long sprat_call(SpratSite site, const SpratKernel *kernel, const SpratArgument *arguments);

/* Before `main`, or as a library is loaded. It starts no runtime. */
void sprat_add_variant(SpratVariant *variant);

/* These two are for programs themselves: 0 and 1 without MPI. */
int spratRank(void);
int spratRanks(void);

/* ---- Pipelines ----
 *
 * Every worker thread runs the whole loop, and carries one item at a time through the source and all the stages, which
 * are gates. Only the first starts at the top; the others join at the end of the body. frontend/pipelines.h has the
 * code. */

typedef struct SpratStage {
    int sprat_line;
    int sprat_picks; /* how many it takes at once is the runtime's choice */
    long sprat_replicate, sprat_batch;
} SpratStage;

/* One that the loop's header declares. Each worker has its own, and the values follow the source from one to the next.
 */
typedef struct SpratVariable {
    void *sprat_address;
    unsigned long sprat_size;
} SpratVariable;

/* For this thread's next sprat_pipeline_run. The first stage is the source. */
void sprat_pipeline_describe(SpratSite site, int count, const SpratStage *stages);
/* Calls `loop(captured)` on each worker. Only those call the rest. */
void sprat_pipeline_run(void (*loop)(void *), void *captured);
int sprat_pipeline_is_first(void);
/* Leaves the source or a stage, and waits to enter the next stage. */
void sprat_pipeline_stage(int count, const SpratVariable *variables);
/* Finishes the item, and waits for the source. Returns 0 if the input has ended. */
int sprat_pipeline_next(int count, const SpratVariable *variables);
void sprat_pipeline_end(void);

/* ---- Libraries: where a run-time error becomes a SpratStatus, which these return ---- */

struct SpratOperand;
int sprat_call_for_caller(const SpratKernel *kernel, const struct SpratOperand *operands);

/* Calls `function(frame)`. An error in one of the calls above abandons it, and frees what it declared or wrapped. */
int sprat_guard(void (*function)(void *), void *frame);

#ifdef __cplusplus
}
#endif
#endif

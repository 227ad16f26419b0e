/* SPRAT for C and C++ callers of a library that was built with `spratc -shared`. Each such library defines these
 * functions, and all in one process share one runtime. Any thread may call them.
 *
 * Nothing here ends the process. A call that fails returns a status other than SPRAT_OK, and spratMessage()
 * says why. Kernels may run after their call returns, so lack of memory, a device's fault or a --check finding can be
 * the status of a later call that waits. */
#ifndef SPRAT_SPRAT_H
#define SPRAT_SPRAT_H

#include "stream.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Failures ---- */

typedef enum SpratStatus {
    SPRAT_OK,
    SPRAT_INVALID_CALL,    /* a wrong shape, type or index, a dead handle, or a --check finding */
    SPRAT_INVALID_SETTING, /* a policy, a SPRAT_ variable or the profile */
    SPRAT_OUT_OF_MEMORY,
    SPRAT_DEVICE_FAILED, /* a GPU is absent or has failed */
    SPRAT_INTERNAL_ERROR,
    SPRAT_VARIANT_FAILED /* it returned something other than 0, or threw */
} SpratStatus;

/* A library's own functions keep their signatures: one that fails stops there and returns zeros. This says how the last
 * of them ended on this thread, unless another call has failed since. Calls that return SPRAT_OK leave it alone, so
 * streams can be freed before it is read. */
SpratStatus spratStatus(void);
/* Why, or "". It lasts until this thread's next failure. */
const char *spratMessage(void);

/* ---- Streams ----
 *
 * Shapes and indices have one number for each dimension. A failed call leaves a handle that names no stream. */

#ifdef __cplusplus
#define SPRAT_TYPE(kind, size) (SpratType{(kind), (long)(size)})
#else
#define SPRAT_TYPE(kind, size) ((SpratType){(kind), (long)(size)})
#endif
#define SPRAT_VOID SPRAT_TYPE(SPRAT_KIND_VOID, 0)
#define SPRAT_BOOL SPRAT_TYPE(SPRAT_KIND_BOOL, 1)
#define SPRAT_FLOAT SPRAT_TYPE(SPRAT_KIND_FLOATING, sizeof(float))
#define SPRAT_DOUBLE SPRAT_TYPE(SPRAT_KIND_FLOATING, sizeof(double))
#define SPRAT_INTEGER(T) SPRAT_TYPE((T)(-1) < (T)1 ? SPRAT_KIND_SIGNED : SPRAT_KIND_UNSIGNED, sizeof(T))
#define SPRAT_STRUCT(T) SPRAT_TYPE(SPRAT_KIND_STRUCT, sizeof(T))

/* A library's header checks with this that the caller's compiler lays its structs out as spratc did. */
#ifdef __cplusplus
#define SPRAT_EXPECT_SIZE(T, size) static_assert(sizeof(T) == (size), #T " has another size in the library")
#else
#define SPRAT_EXPECT_SIZE(T, size)                                                                                     \
    __extension__ _Static_assert(sizeof(T) == (size), #T " has another size in the library")
#endif

/* A zero-filled stream. */
SpratStatus spratAlloc(SpratStream *stream, SpratType type, int rank, const long *extents);
/* A stream that borrows dense, row-major `memory`. Keep that alive, and leave it alone, until spratFree has put the
 * results there. It may not overlap the memory of another such stream. */
SpratStatus spratWrap(SpratStream *stream, SpratType type, void *memory, int rank, const long *extents);
/* The same, for memory that is only read, which streams may share. A call that would write to the stream fails. */
SpratStatus spratWrapConst(SpratStream *stream, SpratType type, const void *memory, int rank, const long *extents);
/* Ends a stream from one of those three, even if it reports an earlier call's failure. */
SpratStatus spratFree(SpratStream stream);

/* Copy into a stream from dense host memory of `bytes` bytes, and out to it. Too few bytes is a failure. */
SpratStatus spratRead(SpratStream stream, const void *memory, long bytes);
SpratStatus spratWrite(SpratStream stream, void *memory, long bytes);
/* `value` points to one element. */
SpratStatus spratGet(SpratStream stream, int rank, const long *indices, void *value);
SpratStatus spratSet(SpratStream stream, int rank, const long *indices, const void *value);
SpratStatus spratFill(SpratStream stream, const void *value);
SpratStatus spratCopy(SpratStream to, SpratStream from);

/* Handles that share a stream's data, and need no spratFree. */
SpratStatus spratView(SpratStream *view, SpratStream stream, int rank, const long *starts, const long *counts);
SpratStatus spratSlice(SpratStream *slice, SpratStream stream, long index);
SpratStatus spratReshape(SpratStream *reshaped, SpratStream stream, int rank, const long *extents);

typedef struct SpratShape {
    SpratType type;
    int rank;
    long extent[4]; /* the first `rank` of them; the rest are 1 */
    long length;
} SpratShape;

SpratStatus spratShape(SpratStream stream, SpratShape *shape);

/* Waits for all earlier calls. */
SpratStatus spratSync(void);

/* One argument for the general form of a library's kernel, spratCall_NAME(operands), which takes one for each
 * parameter. It is a stream or, where that is null, the address of a value or of a result. A result with neither is
 * discarded. A kernel that appends takes one more, with the address of a long for its count. */
typedef struct SpratOperand {
    const SpratStream *stream;
    void *host;
} SpratOperand;

/* ---- Placement ---- */

/* These take the values of SPRAT_POLICY and SPRAT_OBJECTIVE, override those variables, and apply to later calls. */
SpratStatus spratSetPolicy(const char *policy);
SpratStatus spratSetObjective(const char *objective);

typedef enum SpratReportForm { SPRAT_REPORT_JSON, SPRAT_REPORT_TABLE } SpratReportForm;

/* Waits for earlier calls, and reports on the run so far. The text lasts until this thread asks again. */
SpratStatus spratReport(SpratReportForm form, const char **text);

/* Brings all data to the host and leaves the GPUs for good, which CUDA does not allow once exit handlers have begun.
 * It happens by itself at exit, if the main thread loaded a library. */
SpratStatus spratPrepareForExit(void);

#ifdef __cplusplus
}
#endif
#endif

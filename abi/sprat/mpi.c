/* network.h on MPI 3 or later. */
#include "network.h"

#include <mpi.h>
#include <string.h>

_Static_assert(sizeof(MPI_Request) <= sizeof(SpratRequest), "a request must fit in its handle");

static MPI_Comm job;

/* A request that could not begin is null, as no other is before it has been tested. */
static void keep(int status, const MPI_Request *begun, SpratRequest *request) {
    const MPI_Request kept = status == MPI_SUCCESS ? *begun : MPI_REQUEST_NULL;
    memcpy(request, (const void *)&kept, sizeof(MPI_Request));
}

static MPI_Request kept_in(const SpratRequest *request) {
    MPI_Request kept = MPI_REQUEST_NULL;
    memcpy((void *)&kept, request, sizeof(MPI_Request));
    return kept;
}

static const char *start(int *rank, int *ranks) {
    int threads = MPI_THREAD_SINGLE;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threads) != MPI_SUCCESS) return "MPI did not start";
    if (threads < MPI_THREAD_SERIALIZED) return "this MPI lacks MPI_THREAD_SERIALIZED";
    MPI_Comm_dup(MPI_COMM_WORLD, &job);
    MPI_Comm_set_errhandler(job, MPI_ERRORS_RETURN);
    MPI_Comm_rank(job, rank);
    MPI_Comm_size(job, ranks);
    return NULL;
}

static void finish(void) { MPI_Finalize(); }

static void abort_all(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request is tested in another call than the one that began it */
static void send_to(const void *data, int bytes, int to, int tag, SpratRequest *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    keep(MPI_Isend(data, bytes, MPI_BYTE, to, tag, job, &begun), &begun, request);
}

static void receive(void *data, int bytes, int from, int tag, SpratRequest *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    keep(MPI_Irecv(data, bytes, MPI_BYTE, from == SPRAT_ANY_RANK ? MPI_ANY_SOURCE : from, tag, job, &begun), &begun,
         request);
}

static void broadcast(void *data, int bytes, int from, SpratRequest *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    keep(MPI_Ibcast(data, bytes, MPI_BYTE, from, job, &begun), &begun, request);
}

static void gather(void *all, const int *bytes, const int *offsets, SpratRequest *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    keep(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, bytes, offsets, MPI_BYTE, job, &begun), &begun, request);
}

static void least(unsigned long *words, int count, SpratRequest *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    keep(MPI_Iallreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_MIN, job, &begun), &begun, request);
}

static SpratProgress test(SpratRequest *request) {
    MPI_Request kept = kept_in(request);
    int is_complete = 0;
    if (kept == MPI_REQUEST_NULL) return SPRAT_FAILED;
    const int status = MPI_Test(&kept, &is_complete, MPI_STATUS_IGNORE);
    keep(status, &kept, request);
    return status != MPI_SUCCESS ? SPRAT_FAILED : is_complete ? SPRAT_COMPLETE : SPRAT_PENDING;
}

static void cancel(SpratRequest *request) {
    MPI_Request kept = kept_in(request);
    if (kept != MPI_REQUEST_NULL && MPI_Cancel(&kept) == MPI_SUCCESS) MPI_Wait(&kept, MPI_STATUS_IGNORE);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

const SpratNetwork sprat_network = {start, finish, abort_all, send_to, receive, broadcast, gather, least, test, cancel};

// What programs/ranks.sprat does, by hand: each rank has a band of rows, and sweeps its interior while the halos
// travel.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static long side, rows;
static int above, below;

// Bands start at different offsets in their pages, or loads would wait for stores that only look alike.
static float *band(long number) {
    const size_t huge_page = 2 << 20, bytes = ((rows + 2) * side * sizeof(float) / huge_page + 2) * huge_page;
    float *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(data, bytes, MADV_HUGEPAGE);
    return data + number * (5 * 1024 + 336);
}

static void sweep_row(const float *restrict p, const float *restrict source, float *restrict next) {
    const long n = side;
    next[0] = 0.25F * (p[0] + p[1] + p[-n] + p[n] - source[0]);
    for (long j = 1; j < n - 1; j++) next[j] = 0.25F * (p[j - 1] + p[j + 1] + p[j - n] + p[j + n] - source[j]);
    next[n - 1] = 0.25F * (p[n - 2] + p[n - 1] + p[-1] + p[2 * n - 1] - source[n - 1]);
}

static void sweep(float *p, const float *source, float *next) {
    MPI_Request requests[4];
    float *first = p + side, *last = p + rows * side;
    MPI_Irecv(first - side, (int)side, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(last + side, (int)side, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(first, (int)side, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(last, (int)side, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &requests[3]);
    if (above == MPI_PROC_NULL) memcpy(first - side, first, side * sizeof(float));
    if (below == MPI_PROC_NULL) memcpy(last + side, last, side * sizeof(float));
    for (long i = 2; i < rows; i++) sweep_row(p + i * side, source + i * side, next + i * side);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    sweep_row(first, source + side, next + side);
    sweep_row(last, source + rows * side, next + rows * side);
}

static double seconds_now(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: jacobi SIDE SWEEPS ROUNDS\n", stderr), 2;
    int rank = 0, ranks = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    side = atol(argv[1]);
    const long sweeps = atol(argv[2]), top = side * rank / ranks;
    rows = side * (rank + 1) / ranks - top;
    above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    float *p = band(0), *next = band(1), *source = band(2);
    for (long i = 0; i < rows; i++) {
        for (long j = 0; j < side; j++) {
            p[(i + 1) * side + j] = (float)(((top + i) * 7 + j * 13) % 101);
            source[(i + 1) * side + j] = (float)((top + i + j * 3) % 5 - 2);
        }
    }
    double best = INFINITY;
    for (int round = 0; round < atoi(argv[3]); round++) {
        const double start = seconds_now();
        for (long done = 0; done < sweeps; done++) {
            sweep(p, source, next);
            float *old = p;
            p = next, next = old;
        }
        best = fmin(best, seconds_now() - start);
    }
    long own = 0, sum = 0;
    for (long k = side; k < (rows + 1) * side; k++) own += (long)(1000 * p[k]);
    MPI_Reduce(&own, &sum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%.9g %ld\n", best / (double)sweeps, sum);
    return MPI_Finalize();
}

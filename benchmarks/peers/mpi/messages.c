// On two ranks: the seconds in which they exchange 8 bytes, and then 4 MB.
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { LARGE = 4 << 20, ROUNDS = 5 };

static double exchange(int other, int bytes, int repeats) {
    static char sent[LARGE], received[LARGE];
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < bytes; i++) sent[i] = (char)(i + round);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        for (int done = 0; done < repeats; done++)
            MPI_Sendrecv(sent, bytes, MPI_BYTE, other, 0, received, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        best = fmin(best, (MPI_Wtime() - start) / repeats);
    }
    return best;
}

int main(void) {
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double small = exchange(rank ^ 1, 8, 1000), large = exchange(rank ^ 1, LARGE, 10);
    if (rank == 0) printf("%.9g %.9g\n", small, large);
    return MPI_Finalize();
}

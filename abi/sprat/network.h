/* What the runtime needs of MPI. `spratc --mpi` compiles mpi.c with the user's own mpicc, and links it in.
 *
 * One thread at a time calls these. Each that takes a request only begins its work, which `test` then advances. */
#ifndef SPRAT_NETWORK_H
#define SPRAT_NETWORK_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SpratRequest {
    long handle;
} SpratRequest;

enum { SPRAT_ANY_RANK = -1, SPRAT_MOST_TAG = 32767 };
typedef enum SpratProgress { SPRAT_PENDING, SPRAT_COMPLETE, SPRAT_FAILED } SpratProgress;

typedef struct SpratNetwork {
    /* Returns null, or what is wrong. */
    const char *(*start)(int *rank, int *ranks);
    void (*finish)(void);
    void (*abort)(int status);

    void (*send)(const void *data, int bytes, int to, int tag, SpratRequest *request);
    void (*receive)(void *data, int bytes, int from, int tag, SpratRequest *request);
    void (*broadcast)(void *data, int bytes, int from, SpratRequest *request);
    /* Each rank has its own part of `all`, and gets the others. */
    void (*gather)(void *all, const int *bytes, const int *offsets, SpratRequest *request);
    /* Each word becomes the least that any rank has there. */
    void (*least)(unsigned long *words, int count, SpratRequest *request);
    SpratProgress (*test)(SpratRequest *request);
    void (*cancel)(SpratRequest *request);
} SpratNetwork;

extern const SpratNetwork sprat_network;

#ifdef __cplusplus
}
#endif

#endif

// Threads get each other's request handles; each message of thread t has t + 1 ints.
// Their failed calls, which the handler hides, must cost no other thread its bytes.
// ranks: 1
// counts: MPI_Isend 8000 bytes_sent=80000
// counts: MPI_Send 8000
// counts: MPI_Waitall 8000 bytes_received=80000
// messages: 0 > 0 8000 80000
#include "check.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 2000 };
static MPI_Comm comms[THREADS];

static void hide_error(MPI_Comm *comm, int *code, ...)
{
    *code = MPI_SUCCESS;
}

static void *exchange(void *argument)
{
    int thread = (int)(long)argument, out[THREADS] = {0}, in[THREADS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Irecv(in, THREADS, MPI_INT, 0, 0, comms[thread], &requests[round % 2]);
        MPI_Isend(out, thread + 1, MPI_INT, 0, 0, comms[thread], &requests[1 - round % 2]);
        MPI_Send(out, 1, MPI_INT, 77, 0, comms[thread]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

int main(void)
{
    int provided;
    pthread_t threads[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(hide_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (long t = 0; t < THREADS; t++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[t]);
    for (long t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, exchange, (void *)t);
    for (long t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    return MPI_Finalize();
}

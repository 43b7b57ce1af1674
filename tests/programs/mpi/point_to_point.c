// ranks: 2
#include "check.h"

static int rank, other, out[1000], in[1000];
#define WORLD MPI_COMM_WORLD

// counts: short_message > MPI_Ssend 1 bytes_sent=12
// counts: short_message > MPI_Recv 1 bytes_received=12
static void short_message(void)
{
    MPI_Status status;
    int count;
    if (rank == 0) {
        MPI_Ssend(out, 3, MPI_INT, 1, 5, WORLD);
        return;
    }
    MPI_Recv(in, 1000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == 3 && status.MPI_SOURCE == 0 && status.MPI_TAG == 5);
}

// counts: nobody > MPI_Send 2
// counts: nobody > MPI_Recv 2
// counts: nobody > MPI_Waitall 2
static void nobody(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Irecv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

// Each type gets the handle of the last. Sizes 8, 16 and 24; the receiver's type is freed before the message comes.
// counts: derived_types > MPI_Send 6 bytes_sent=96
// counts: derived_types > MPI_Wait 6 bytes_received=96
static void derived_types(void)
{
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Datatype type;
        MPI_Request request;
        MPI_Type_contiguous(50, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(in, 2, type, other, 0, WORLD, &request);
        MPI_Type_free(&type);
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Send(out, 1, type, other, 0, WORLD);
        MPI_Type_free(&type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

// counts: exchanges > MPI_Sendrecv 2 bytes_sent=12 bytes_received=12
// counts: exchanges > MPI_Sendrecv_replace 2 bytes_sent=10 bytes_received=10
static void exchanges(void)
{
    MPI_Sendrecv(out, 1 + rank, MPI_INT, other, 0, in, 100, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 5, MPI_CHAR, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
}

// counts: cancelled > MPI_Cancel 2
// counts: cancelled > MPI_Wait 2
static void cancelled(void)
{
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Irecv(in, 100, MPI_INT, other, 99, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
}

// counts: matched > MPI_Isend 4 bytes_sent=56
// counts: matched > MPI_Mrecv 2 bytes_received=24
// counts: matched > MPI_Wait 2 bytes_received=32
// counts: matched > MPI_Waitall 2
static void matched(void)
{
    MPI_Request sends[2], receive;
    MPI_Message message;
    MPI_Isend(out, 3, MPI_INT, other, 1, WORLD, &sends[0]);
    MPI_Isend(out, 4, MPI_INT, other, 2, WORLD, &sends[1]);
    MPI_Mprobe(other, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 100, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(other, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 100, MPI_INT, &message, &receive);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

// counts: persistent > MPI_Start 12 bytes_sent=120
// counts: persistent > MPI_Waitall 6 bytes_received=120
// counts: persistent > MPI_Wait 2
static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, 100, MPI_INT, other, 0, WORLD, &requests[0]);
    MPI_Ssend_init(out, 5, MPI_INT, other, 0, WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&requests[0]);
        MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

// Open MPI changes the handle when a start finds the last message still in the buffer.
// counts: buffered > MPI_Start 6 bytes_sent=600000
// counts: buffered > MPI_Recv 6 bytes_received=600000
static void buffered(void)
{
    static char room[400000], message[100000];
    MPI_Request request;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend_init(message, sizeof message, MPI_CHAR, other, 0, WORLD, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    for (int round = 0; round < 3; round++)
        MPI_Recv(message, sizeof message, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
}

// Sends and receives alternate in the array; messages have 1 to 20 ints, 840 bytes in all.
// counts: post > MPI_Issend 280 bytes_sent=11760
// counts: post > MPI_Irecv 280
enum { MANY = 40 };
static void post(MPI_Request *requests)
{
    for (int i = 0; i < MANY / 2; i++) {
        MPI_Issend(out, i + 1, MPI_INT, other, i, WORLD, &requests[2 * i]);
        MPI_Irecv(in + 50 * i, 50, MPI_INT, other, i, WORLD, &requests[2 * i + 1]);
    }
}

// counts: completions > MPI_Waitall 2 bytes_received=1680
// counts: completions > MPI_Waitany 82 bytes_received=1680
// counts: completions > MPI_Waitsome * bytes_received=1680
// counts: completions > MPI_Testall * bytes_received=1680
// counts: completions > MPI_Testany * bytes_received=1680
// counts: completions > MPI_Testsome * bytes_received=1680
// counts: completions > MPI_Test * bytes_received=1680
static void completions(void)
{
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int flag, index, count, indices[MANY];
    post(requests);
    MPI_Waitall(MANY, requests, statuses);
    CHECK(statuses[MANY - 1].MPI_TAG == MANY / 2 - 1);
    post(requests);
    do
        MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    while (index != MPI_UNDEFINED);
    post(requests);
    do
        MPI_Waitsome(MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
    while (count != MPI_UNDEFINED);
    post(requests);
    do
        MPI_Testall(MANY, requests, &flag, MPI_STATUSES_IGNORE);
    while (!flag);
    post(requests);
    do
        MPI_Testany(MANY, requests, &index, &flag, statuses);
    while (!flag || index != MPI_UNDEFINED);
    post(requests);
    do
        MPI_Testsome(MANY, requests, &count, indices, statuses);
    while (count != MPI_UNDEFINED);
    post(requests);
    for (int i = 0; i < MANY; i++) {
        do
            MPI_Request_get_status(requests[i], &flag, statuses);
        while (!flag);
        MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
    }
}

// messages: 0 > 1 154 306037
// messages: 1 > 0 153 306029
int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    short_message();
    nobody();
    derived_types();
    exchanges();
    cancelled();
    matched();
    persistent();
    buffered();
    completions();
    return MPI_Finalize();
}

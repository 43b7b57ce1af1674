// ranks: 3
#include "check.h"

static int rank, out[100], in[100];
static const int rising[] = {1, 2, 3}, places[] = {0, 10, 20};
#define WORLD MPI_COMM_WORLD
#define UNUSED -1, MPI_DATATYPE_NULL

// counts: rooted > MPI_Barrier 3
// counts: rooted > MPI_Bcast 3 bytes_sent=24 bytes_received=24
// counts: rooted > MPI_Reduce 3 bytes_sent=36 bytes_received=36
// counts: rooted > MPI_Gather 3 bytes_sent=48 bytes_received=48
// counts: rooted > MPI_Scatter 3 bytes_sent=60 bytes_received=60
// counts: rooted > MPI_Gatherv 3 bytes_sent=24 bytes_received=24
// counts: rooted > MPI_Scatterv 3 bytes_sent=24 bytes_received=24
static void rooted(void)
{
    MPI_Datatype at_root = rank == 1 ? MPI_INT : MPI_DATATYPE_NULL;
    const int *counts = rank == 1 ? rising : NULL;
    MPI_Barrier(WORLD);
    MPI_Bcast(out, 2, MPI_INT, 1, WORLD);
    MPI_Reduce(out, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Gather(out, 4, MPI_INT, in, 4, at_root, 1, WORLD);
    MPI_Scatter(out, 5, at_root, in, 5, MPI_INT, 1, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, at_root, 1, WORLD);
    MPI_Scatterv(out, counts, places, at_root, in, rank + 1, MPI_INT, 1, WORLD);
}

// counts: among_all > MPI_Allreduce 3 bytes_sent=72 bytes_received=72
// counts: among_all > MPI_Allgather 3 bytes_sent=36 bytes_received=36
// counts: among_all > MPI_Allgatherv 3 bytes_sent=72 bytes_received=72
// counts: among_all > MPI_Alltoall 3 bytes_sent=108 bytes_received=108
// counts: among_all > MPI_Alltoallv 3 bytes_sent=72 bytes_received=72
// counts: among_all > MPI_Alltoallw 3 bytes_sent=51 bytes_received=51
// counts: among_all > MPI_Reduce_scatter 3 bytes_sent=72 bytes_received=72
// counts: among_all > MPI_Reduce_scatter_block 3 bytes_sent=72 bytes_received=72
// counts: among_all > MPI_Scan 3 bytes_sent=24 bytes_received=24
// counts: among_all > MPI_Exscan 3 bytes_sent=12 bytes_received=12
// counts: among_all > MPI_Iallreduce 3 bytes_sent=36 bytes_received=36
// counts: among_all > MPI_Wait 3
static void among_all(void)
{
    const int own[] = {rank + 1, rank + 1, rank + 1}, offsets[] = {0, 40, 80};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT}, own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Request request;
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, rising, places, MPI_INT, WORLD);
    MPI_Alltoall(out, 3, MPI_INT, in, 3, MPI_INT, WORLD);
    MPI_Alltoallv(out, rising, places, MPI_INT, in, own, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, rising, offsets, types, in, own, offsets, own_types, WORLD);
    MPI_Reduce_scatter(out, in, rising, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// counts: in_place > MPI_Allreduce 3 bytes_sent=48 bytes_received=48
// counts: in_place > MPI_Allgatherv 3 bytes_sent=48 bytes_received=48
// counts: in_place > MPI_Alltoallv 3 bytes_sent=48 bytes_received=48
// counts: in_place > MPI_Reduce_scatter 3 bytes_sent=48 bytes_received=48
// counts: in_place > MPI_Scan 3 bytes_sent=12 bytes_received=12
// counts: in_place > MPI_Gatherv 3 bytes_sent=12 bytes_received=12
// counts: in_place > MPI_Scatter 3 bytes_sent=40 bytes_received=40
static void in_place(void)
{
    const int twos[] = {2, 2, 2};
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, UNUSED, in, rising, places, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, twos, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, in, rising, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Gatherv(rank == 2 ? MPI_IN_PLACE : out, rank + 1, MPI_INT, in, rising, places, MPI_INT, 2, WORLD);
    MPI_Scatter(out, 5, MPI_INT, rank == 2 ? MPI_IN_PLACE : in, 5, MPI_INT, 2, WORLD);
}

// Ranks 0 and 1 face rank 2, and are numbered backwards.
// counts: between_groups > MPI_Bcast 3 bytes_sent=8 bytes_received=8
// counts: between_groups > MPI_Gather 3 bytes_sent=24 bytes_received=24
// counts: between_groups > MPI_Allreduce 3 bytes_sent=16 bytes_received=16
// counts: between_groups > MPI_Send 1 bytes_sent=28
// counts: between_groups > MPI_Recv 1 bytes_received=28
static void between_groups(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank == 2, -rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 2 ? 1 : 2, 0, &inter);
    MPI_Bcast(out, 2, MPI_INT, rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 1, inter);
    MPI_Gather(out, 3, MPI_INT, in, 3, MPI_INT, rank == 2 ? MPI_ROOT : 0, inter);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, inter);
    if (rank == 2)
        MPI_Send(out, 7, MPI_INT, 1, 0, inter);
    if (rank == 0)
        MPI_Recv(in, 7, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

// Each communicator gets the handle of the last: ranks 0 and 1, then all, backwards.
// counts: reused_handles > MPI_Allreduce 6 bytes_sent=56 bytes_received=56
// counts: reused_handles > MPI_Send 2 bytes_sent=12
// counts: reused_handles > MPI_Recv 2 bytes_received=12
static void reused_handles(void)
{
    for (int last = 1; last <= 2; last++) {
        MPI_Comm comm;
        MPI_Comm_split(WORLD, rank > last, -rank, &comm);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm);
        if (rank == 0)
            MPI_Send(out, last, MPI_INT, 0, 0, comm);
        if (rank == last)
            MPI_Recv(in, last, MPI_INT, last, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
}

// A line with open ends has 4 directed edges, and so has the star; the ring has 3.
// counts: neighbours > MPI_Neighbor_alltoall 3 bytes_sent=32 bytes_received=32
// counts: neighbours > MPI_Neighbor_allgather 3 bytes_sent=48 bytes_received=48
// counts: neighbours > MPI_Ineighbor_alltoallv 3 bytes_sent=24 bytes_received=24
static void neighbours(void)
{
    int size = 3, periodic = 0, before = (rank + 2) % 3, after = (rank + 1) % 3;
    MPI_Comm line, star, ring;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &line);
    MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, line);
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
    MPI_Neighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, star);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &before, rising, 1, &after, rising, MPI_INFO_NULL, 0, &ring);
    MPI_Ineighbor_alltoallv(out, &rising[rank], places, MPI_INT, in, &rising[before], places, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// messages: 0 > 1 1 4
// messages: 0 > 2 1 8
// messages: 2 > 0 1 28
int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    rooted();
    among_all();
    in_place();
    between_groups();
    reused_handles();
    neighbours();
    return MPI_Finalize();
}

/* The bytes of collective operations, counted as if each rank sent each block straight to the rank that needs it.
 * A rank's block for itself counts too, unless it stays in place. docs/mpi.md has the table. */
#include "state.h"

static bool is_uniform(rsinst_blocks blocks)
{
    return !blocks->counts && !blocks->types;
}

static uint64_t total_bytes(rsinst_blocks blocks, int peers)
{
    if (is_uniform(blocks))
        return (uint64_t)peers * rsinst_mpi_block_bytes(blocks, 0);
    uint64_t total = 0;
    for (int peer = 0; peer < peers; peer++)
        total += rsinst_mpi_block_bytes(blocks, peer);
    return total;
}

/* The blocks of all peers, less this rank's if it stays in place. */
static uint64_t moved_bytes(rsinst_blocks blocks, struct rsinst_mpi_shape shape, bool in_place)
{
    return total_bytes(blocks, shape.peers) - (in_place ? rsinst_mpi_block_bytes(blocks, shape.rank) : 0);
}

static rsinst_transfer moving(uint64_t out, uint64_t in, uint64_t block)
{
    return (rsinst_transfer){.out = out, .in = in, .block = block + 1};
}

static uint64_t mean(uint64_t bytes, int blocks)
{
    return blocks > 0 ? bytes / (uint64_t)blocks : 0;
}

rsinst_transfer rsinst_mpi_gather(bool in_place, rsinst_blocks send, rsinst_blocks receive, int root, MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    if (root == MPI_PROC_NULL)
        return (rsinst_transfer){0};
    if (root == MPI_ROOT) {
        uint64_t in = total_bytes(receive, shape.peers);
        return moving(0, in, mean(in, shape.peers));
    }
    bool is_root = !shape.is_inter && root == shape.rank;
    uint64_t own = is_root ? rsinst_mpi_block_bytes(receive, root) : rsinst_mpi_block_bytes(send, 0);
    return is_root ? moving(in_place ? 0 : own, moved_bytes(receive, shape, in_place), own) : moving(own, 0, own);
}

rsinst_transfer rsinst_mpi_scatter(bool in_place, rsinst_blocks send, rsinst_blocks receive, int root, MPI_Comm comm)
{
    rsinst_blocks single = receive, all = send;
    rsinst_transfer reverse = rsinst_mpi_gather(in_place, single, all, root, comm);
    return (rsinst_transfer){.out = reverse.in, .in = reverse.out, .block = reverse.block};
}

rsinst_transfer rsinst_mpi_broadcast(rsinst_blocks data, int root, MPI_Comm comm)
{
    return rsinst_mpi_scatter(false, data, data, root, comm);
}

rsinst_transfer rsinst_mpi_all_gather(bool in_place, rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    uint64_t own = in_place ? rsinst_mpi_block_bytes(receive, shape.rank) : rsinst_mpi_block_bytes(send, 0);
    return moving((uint64_t)(shape.peers - in_place) * own, moved_bytes(receive, shape, in_place), own);
}

rsinst_transfer rsinst_mpi_all_to_all(bool in_place, rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    uint64_t in = moved_bytes(receive, shape, in_place);
    uint64_t out = in_place ? in : total_bytes(send, shape.peers);
    return moving(out, in, mean(out, shape.peers - in_place));
}

rsinst_transfer rsinst_mpi_all_reduce(bool in_place, rsinst_blocks data, MPI_Comm comm)
{
    uint64_t block = rsinst_mpi_block_bytes(data, 0);
    uint64_t bytes = block * (uint64_t)(rsinst_mpi_shape_of(comm).peers - in_place);
    return moving(bytes, bytes, block);
}

/* The counts describe the local group, also on an intercommunicator. */
rsinst_transfer rsinst_mpi_reduce_scatter(bool in_place, rsinst_blocks data, MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    uint64_t own = rsinst_mpi_block_bytes(data, shape.rank);
    return moving(total_bytes(data, shape.size) - (in_place ? own : 0), (uint64_t)(shape.peers - in_place) * own, own);
}

rsinst_transfer rsinst_mpi_scan(bool in_place, rsinst_blocks data, MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    uint64_t block = rsinst_mpi_block_bytes(data, 0);
    return moving(block * (uint64_t)(shape.size - shape.rank - in_place), block * (uint64_t)(shape.rank + 1 - in_place),
                  block);
}

rsinst_transfer rsinst_mpi_exclusive_scan(rsinst_blocks data, MPI_Comm comm)
{
    return rsinst_mpi_scan(true, data, comm);
}

static uint64_t neighbour_bytes(rsinst_blocks blocks, int index, int neighbour)
{
    return neighbour == MPI_PROC_NULL ? 0 : rsinst_mpi_block_bytes(blocks, index);
}

static rsinst_transfer in_grid(rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    rsinst_transfer transfer = {0};
    int dimensions = 0, neighbours = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int sides[2] = {MPI_PROC_NULL, MPI_PROC_NULL};
        PMPI_Cart_shift(comm, dimension, 1, &sides[0], &sides[1]);
        for (int side = 0; side < 2; side++) {
            transfer.out += neighbour_bytes(send, 2 * dimension + side, sides[side]);
            transfer.in += neighbour_bytes(receive, 2 * dimension + side, sides[side]);
            neighbours += sides[side] != MPI_PROC_NULL;
        }
    }
    return moving(transfer.out, transfer.in, mean(transfer.out, neighbours));
}

static rsinst_transfer in_graph(rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    int degree = 0;
    PMPI_Graph_neighbors_count(comm, rsinst_mpi_shape_of(comm).rank, &degree);
    uint64_t out = total_bytes(send, degree);
    return moving(out, total_bytes(receive, degree), mean(out, degree));
}

static rsinst_transfer in_distributed_graph(rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    rsinst_transfer transfer = {0};
    int in = 0, out = 0, weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);
    struct rsinst_mpi_scratch *scratch = rsinst_mpi_take_scratch(2 * ((size_t)in + (size_t)out) * sizeof(int));
    if (!scratch)
        return transfer;
    int *sources = (int *)scratch->bytes, *destinations = sources + in, *weights = destinations + out;
    PMPI_Dist_graph_neighbors(comm, in, sources, weights, out, destinations, weights + in);
    for (int index = 0; index < out; index++)
        transfer.out += neighbour_bytes(send, index, destinations[index]);
    for (int index = 0; index < in; index++)
        transfer.in += neighbour_bytes(receive, index, sources[index]);
    rsinst_mpi_give_back(scratch);
    return moving(transfer.out, transfer.in, mean(transfer.out, out));
}

rsinst_transfer rsinst_mpi_neighbours(rsinst_blocks send, rsinst_blocks receive, MPI_Comm comm)
{
    int topology = MPI_UNDEFINED;
    PMPI_Topo_test(comm, &topology);
    switch (topology) {
    case MPI_CART:
        return in_grid(send, receive, comm);
    case MPI_GRAPH:
        return in_graph(send, receive, comm);
    case MPI_DIST_GRAPH:
        return in_distributed_graph(send, receive, comm);
    default:
        return (rsinst_transfer){0};
    }
}

/* What is known about communicators and windows: their shape, and the world rank of each peer that was used. */
#include "state.h"

/* What is cached for one handle. Threads may fill it at the same time, with the same values. */
struct group {
    /* 0 while the shape is unknown. */
    atomic_int size;
    atomic_int rank, remote_size;
    /* Counts the objects that had this handle before. */
    atomic_uint generation;
    struct rsinst_mpi_map peers;
};

struct peer {
    atomic_int world_rank;
    /* 1 + the generation for which the rank holds. */
    atomic_uint stamp;
};

static struct group *group_in(struct rsinst_mpi_map *map, uint64_t key)
{
    return rsinst_mpi_find_or_add(map, key, sizeof(struct group));
}

static void forget_group(struct rsinst_mpi_map *map, uint64_t key)
{
    struct group *group = rsinst_mpi_find(map, key);
    if (group) {
        group->size = 0;
        group->generation++;
    }
}

void rsinst_mpi_forget_shape(MPI_Comm comm)
{
    forget_group(&rsinst_mpi_process->comms, RSINST_MPI_KEY(comm));
}

void rsinst_mpi_forget_win(MPI_Win win)
{
    forget_group(&rsinst_mpi_process->windows, RSINST_MPI_KEY(win));
}

static struct rsinst_mpi_shape shape_from(int rank, int size, int remote_size)
{
    return (struct rsinst_mpi_shape){rank, size, remote_size ? remote_size : size, remote_size != 0};
}

__attribute__((noinline)) static struct rsinst_mpi_shape ask_shape(MPI_Comm comm, struct group *cache)
{
    int rank = 0, size = 0, is_inter = 0, remote_size = 0;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Comm_test_inter(comm, &is_inter);
    if (is_inter)
        PMPI_Comm_remote_size(comm, &remote_size);
    if (cache) {
        cache->rank = rank;
        cache->remote_size = remote_size;
        cache->size = size;
    }
    return shape_from(rank, size, remote_size);
}

struct rsinst_mpi_shape rsinst_mpi_shape_of(MPI_Comm comm)
{
    struct group *group = group_in(&rsinst_mpi_process->comms, RSINST_MPI_KEY(comm));
    int size = group ? group->size : 0;
    return size ? shape_from(group->rank, size, group->remote_size) : ask_shape(comm, group);
}

/* The peer's cache entry, or null. */
static struct peer *peer_in(struct group *group, int rank)
{
    return group ? rsinst_mpi_find_or_add(&group->peers, (unsigned)rank, sizeof(struct peer)) : NULL;
}

static bool is_current(const struct peer *peer, const struct group *group)
{
    return peer && peer->stamp == group->generation + 1;
}

/* Translates a rank of `members`, caches the result and frees `members`. */
static int translate(MPI_Group members, int rank, struct peer *peer, const struct group *group)
{
    int size = 0, world_rank = MPI_UNDEFINED;
    MPI_Group world = rsinst_mpi_world_group();
    PMPI_Group_size(members, &size);
    if (world != MPI_GROUP_NULL) {
        /* A library built without argument checks lets a wrong rank through. */
        if (rank >= 0 && rank < size)
            PMPI_Group_translate_ranks(members, 1, &rank, world, &world_rank);
        PMPI_Group_free(&world);
    }
    PMPI_Group_free(&members);
    if (world_rank == MPI_UNDEFINED)
        world_rank = -1;
    if (peer) {
        peer->world_rank = world_rank;
        peer->stamp = group->generation + 1;
    }
    return world_rank;
}

int rsinst_mpi_comm_peer(MPI_Comm comm, int rank)
{
    if (comm == MPI_COMM_WORLD)
        return rank;
    struct group *group = group_in(&rsinst_mpi_process->comms, RSINST_MPI_KEY(comm));
    struct peer *peer = peer_in(group, rank);
    if (is_current(peer, group))
        return peer->world_rank;
    MPI_Group members;
    bool is_inter = rsinst_mpi_shape_of(comm).is_inter;
    int result = is_inter ? PMPI_Comm_remote_group(comm, &members) : PMPI_Comm_group(comm, &members);
    return result == MPI_SUCCESS ? translate(members, rank, peer, group) : -1;
}

int rsinst_mpi_win_peer(MPI_Win win, int rank)
{
    struct group *group = group_in(&rsinst_mpi_process->windows, RSINST_MPI_KEY(win));
    struct peer *peer = peer_in(group, rank);
    if (is_current(peer, group))
        return peer->world_rank;
    MPI_Group members;
    return PMPI_Win_get_group(win, &members) == MPI_SUCCESS ? translate(members, rank, peer, group) : -1;
}

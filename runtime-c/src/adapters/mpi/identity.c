/* Names communicators for a trace, so that all members agree without a word between them.
 *
 * A name is the set of ranks, and the communicator's number among those with these ranks. Making one is collective, so
 * all members count alike. Number 0 is for those whose making was not seen, such as MPI_COMM_WORLD. */
#include "state.h"

/* One set of ranks. */
struct identity_group {
    atomic_bool is_claimed;
    _Atomic uint32_t id; /* of its record */
    uint32_t *communicators;
};

/* The name of a communicator that has ranks outside MPI_COMM_WORLD, or that could not be examined. */
#define UNTRACEABLE UINT64_MAX

/* Appends a group's ranks to `ranges`, and frees it. Returns how many ranges it made, or 0. */
static uint32_t list_ranks(MPI_Group group, int size, struct rsinst_ranks *ranges)
{
    MPI_Group world = rsinst_mpi_world_group();
    struct rsinst_mpi_scratch *scratch = rsinst_mpi_take_scratch(2 * (size_t)size * sizeof(int));
    uint32_t count = 0;
    bool is_known = scratch && world != MPI_GROUP_NULL;
    if (is_known) {
        int *own = (int *)scratch->bytes, *ranks = own + size, order = MPI_UNEQUAL;
        for (int rank = 0; rank < size; rank++)
            own[rank] = rank;
        /* Some libraries search the whole world for each rank. */
        PMPI_Group_compare(group, world, &order);
        if (order == MPI_IDENT)
            ranks = own;
        else
            PMPI_Group_translate_ranks(group, size, own, world, ranks);
        for (int i = 0; i < size && (is_known = ranks[i] != MPI_UNDEFINED); i++) {
            struct rsinst_ranks *last = count ? &ranges[count - 1] : NULL;
            if (last && last->count == 1)
                last->step = ranks[i] - last->first;
            if (last && ranks[i] - ranks[i - 1] == last->step)
                last->count++;
            else
                ranges[count++] = (struct rsinst_ranks){ranks[i], 1, 1};
        }
    }
    rsinst_mpi_give_back(scratch);
    if (world != MPI_GROUP_NULL)
        PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    return is_known ? count : 0;
}

static struct identity_group *group_with(const struct rsinst_ranks *ranges, uint32_t members, uint32_t others)
{
    uint64_t key = members;
    for (uint32_t i = 0; i < members + others; i++) {
        const int32_t parts[] = {ranges[i].first, ranges[i].step, ranges[i].count};
        for (int part = 0; part < 3; part++)
            key = ((key ^ key >> 29) + (uint32_t)parts[part] + 1) * UINT64_C(0x9e3779b97f4a7c15);
    }
    struct identity_group *group = rsinst_mpi_find_or_add(&rsinst_mpi_process->identity_groups, key, sizeof *group);
    if (!group)
        return NULL;
    if (!atomic_exchange(&group->is_claimed, true)) {
        uint32_t id = rsinst_trace_group(ranges, members, others, &group->communicators);
        group->id = id ? id : UINT32_MAX;
    }
    while (!group->id)
        continue;
    return group->id == UINT32_MAX ? NULL : group;
}

static struct identity_group *group_of(MPI_Comm comm)
{
    struct rsinst_mpi_shape shape = rsinst_mpi_shape_of(comm);
    size_t most = (size_t)shape.size + (size_t)shape.peers;
    struct rsinst_mpi_scratch *scratch = rsinst_mpi_take_scratch(most * sizeof(struct rsinst_ranks));
    if (!scratch)
        return NULL;
    struct rsinst_ranks *ranges = (struct rsinst_ranks *)scratch->bytes;
    MPI_Group group;
    uint32_t members = PMPI_Comm_group(comm, &group) == MPI_SUCCESS ? list_ranks(group, shape.size, ranges) : 0;
    uint32_t others = 0;
    if (members && shape.is_inter && PMPI_Comm_remote_group(comm, &group) == MPI_SUCCESS)
        others = list_ranks(group, shape.peers, ranges + members);
    struct identity_group *found = members && (others || !shape.is_inter) ? group_with(ranges, members, others) : NULL;
    rsinst_mpi_give_back(scratch);
    return found;
}

static _Atomic uint64_t *name_for(MPI_Comm comm)
{
    return rsinst_mpi_find_or_add(&rsinst_mpi_process->identities, RSINST_MPI_KEY(comm), sizeof(uint64_t));
}

/* `comm` has the ranks of `model`. */
static void name_new(MPI_Comm comm, MPI_Comm model)
{
    _Atomic uint64_t *name = rsinst_mpi_process->is_traced && comm != MPI_COMM_NULL ? name_for(comm) : NULL;
    if (!name)
        return;
    struct identity_group *group = group_of(model);
    /* A call that passes through two bindings comes here twice. */
    if (group && *name >> 32 == group->id && (uint32_t)*name)
        return;
    *name =
        group ? (uint64_t)group->id << 32 | __atomic_add_fetch(group->communicators, 1, __ATOMIC_RELAXED) : UNTRACEABLE;
}

void rsinst_mpi_made_comm(MPI_Comm comm)
{
    rsinst_mpi_forget_shape(comm);
    name_new(comm, comm);
}

void rsinst_mpi_copying_comm(MPI_Comm comm, MPI_Comm original)
{
    rsinst_mpi_forget_shape(comm);
    name_new(comm, original);
}

void rsinst_mpi_forget_comm(MPI_Comm comm)
{
    rsinst_mpi_forget_shape(comm);
    _Atomic uint64_t *name = rsinst_mpi_find(&rsinst_mpi_process->identities, RSINST_MPI_KEY(comm));
    if (name)
        *name = 0;
}

__attribute__((noinline)) uint64_t rsinst_mpi_name_of(MPI_Comm comm)
{
    _Atomic uint64_t *name = name_for(comm);
    if (name && !*name) {
        const struct identity_group *group = group_of(comm);
        *name = group ? (uint64_t)group->id << 32 : UNTRACEABLE;
    }
    return name && *name != UNTRACEABLE ? *name : 0;
}

static _Atomic uint64_t *name_for_message(MPI_Message message)
{
    if (!rsinst_mpi_process || !rsinst_mpi_process->is_traced || message == MPI_MESSAGE_NO_PROC)
        return NULL;
    return rsinst_mpi_find_or_add(&rsinst_mpi_process->probed, RSINST_MPI_KEY(message), sizeof(uint64_t));
}

void rsinst_mpi_probed(MPI_Message message, MPI_Comm comm)
{
    _Atomic uint64_t *name = name_for_message(message);
    if (name)
        *name = rsinst_mpi_name_of(comm);
}

uint64_t rsinst_mpi_probed_in(MPI_Message message)
{
    const _Atomic uint64_t *name = name_for_message(message);
    return name ? *name : 0;
}

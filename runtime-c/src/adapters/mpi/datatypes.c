/* The size of a call's data. */
#include "state.h"

#if MPI_VERSION >= 4
/* The program may run with an older library of the same binary interface. */
#pragma weak PMPI_Type_get_envelope_c
#endif

/* A cached size is 0 until it is known. Derived types are asked each time, since their handles are reused. */
enum { DERIVED = -1 };

static bool is_predefined(MPI_Datatype type)
{
    int combiner = MPI_UNDEFINED;
#if MPI_VERSION >= 4
    /* The older query is an error for a type that was made with large counts. */
    if (PMPI_Type_get_envelope_c) {
        MPI_Count integers, addresses, counts, types;
        PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
        return combiner == MPI_COMBINER_NAMED;
    }
#endif
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

__attribute__((noinline)) static uint64_t ask_size(MPI_Datatype type, atomic_int *cache)
{
    MPI_Count size = 0;
    if (type == MPI_DATATYPE_NULL || PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size <= 0)
        return 0;
    if (cache && *cache == 0)
        *cache = is_predefined(type) ? (int)size : DERIVED;
    return (uint64_t)size;
}

static uint64_t size_of(MPI_Datatype type)
{
    atomic_int *cache = rsinst_mpi_find_or_add(&rsinst_mpi_process->types, RSINST_MPI_KEY(type), sizeof *cache);
    int size = cache ? *cache : 0;
    return size > 0 ? (uint64_t)size : ask_size(type, cache);
}

static int64_t count_for(rsinst_blocks blocks, int peer)
{
    if (!blocks->counts)
        return blocks->count;
    if (blocks->count_width == sizeof(int32_t))
        return ((const int32_t *)blocks->counts)[peer];
    return ((const int64_t *)blocks->counts)[peer];
}

uint64_t rsinst_mpi_block_bytes(rsinst_blocks blocks, int peer)
{
    int64_t count = count_for(blocks, peer);
    /* Libraries accept any type with a count of 0. */
    if (count <= 0)
        return 0;
    return (uint64_t)count * size_of(blocks->types ? blocks->binding->type_at(blocks->types, peer) : blocks->type);
}

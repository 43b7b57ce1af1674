/* Maps and scratch space that need neither a lock nor the program's allocator. */
#ifndef RSINST_MPI_MEMORY_H
#define RSINST_MPI_MEMORY_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A hash trie, empty when zeroed. Values never move or go away; libraries reuse handles, which bounds their number. */
struct rsinst_mpi_map {
    struct rsinst_mpi_map_node *_Atomic children[4];
};

/* Handles are integers in some libraries and pointers in others. */
#define RSINST_MPI_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* The value for a key, or null. */
void *rsinst_mpi_find(struct rsinst_mpi_map *map, uint64_t key);

/* The value for a key, zeroed if it is new; null if memory has run out. */
void *rsinst_mpi_find_or_add(struct rsinst_mpi_map *map, uint64_t key, size_t size);

struct rsinst_mpi_scratch {
    struct rsinst_mpi_scratch *next;
    size_t size;
    atomic_bool taken;
    max_align_t bytes[];
};

/* At least `size` bytes for the caller alone until it gives them back, or null. */
struct rsinst_mpi_scratch *rsinst_mpi_take_scratch(size_t size);
void rsinst_mpi_give_back(struct rsinst_mpi_scratch *scratch);

#pragma GCC visibility pop

#endif

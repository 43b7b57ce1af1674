/* The declarations and byte counts behind spec/armci-functions.txt. */
#include <stdint.h>

#include <armci.h>
#include <message.h>

/* The first count is in bytes, and each further one repeats what precedes it. */
static inline uint64_t rsinst_strided_bytes(const int *counts, int levels)
{
    uint64_t bytes = 1;
    for (int level = 0; level <= levels; level++)
        bytes *= (uint64_t)counts[level];
    return bytes;
}

static inline uint64_t rsinst_vector_bytes(const armci_giov_t *vectors, int count)
{
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += (uint64_t)vectors[i].bytes * (uint64_t)vectors[i].ptr_array_len;
    return bytes;
}

static inline void rsinst_read_modify_write(int target, int operation)
{
    uint64_t bytes = operation == ARMCI_FETCH_AND_ADD || operation == ARMCI_SWAP ? sizeof(int) : sizeof(long);
    rsinst_put(target, bytes);
    rsinst_get(target, bytes);
}

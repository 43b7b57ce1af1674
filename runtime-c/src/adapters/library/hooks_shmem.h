/* The declarations behind spec/shmem-functions.txt. */
#include <shmem.h>
#if __has_include(<shmemx.h>)
#include <shmemx.h>
#endif

/* An atomic operation that returns the old value moves one element each way. */
static inline void rsinst_exchange(int target, size_t bytes)
{
    rsinst_put(target, bytes);
    rsinst_get(target, bytes);
}

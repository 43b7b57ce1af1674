/* The bytes and ranks of SHMEM, ARMCI and Global Arrays. */
#include "adapters/library/wrappers.h"
#include "rsinst_process.h"
#include "rsinst_trace.h"

void rsinst_put(int target, uint64_t bytes)
{
    static rsinst_site metric = RSINST_RECORD("metric", "uint64", "bytes_put", "bytes");
    rsinst_add_uint64(rsinst_current(), &metric, bytes);
    rsinst_trace_put(target, bytes);
}

void rsinst_get(int target, uint64_t bytes)
{
    static rsinst_site metric = RSINST_RECORD("metric", "uint64", "bytes_get", "bytes");
    rsinst_add_uint64(rsinst_current(), &metric, bytes);
    rsinst_trace_get(target, bytes);
}

/* Unlike MPI, SHMEM lets a program end without finalising, so the state of MPI stays as it is. */
void rsinst_element_started(int number, int count)
{
    rsinst_set_rank(number, count);
}

/* What adapters may ask of the process's state, and tell it. */
#include "core/fork.h"
#include "core/image.h"
#include "core/regions.h"

enum phase rsinst_phase(void)
{
    rsinst_notice_fork(rsinst_process);
    return rsinst_process ? __atomic_load_n(&rsinst_process->phase, __ATOMIC_ACQUIRE) : PHASE_OFF;
}

uint32_t rsinst_generation(void)
{
    return rsinst_process->generation;
}

bool rsinst_is_own_process(void)
{
    rsinst_notice_fork(rsinst_process);
    return rsinst_process && rsinst_process->pid == SYSTEM(getpid);
}

bool rsinst_is_child(void)
{
    return rsinst_process->place.is_child;
}

double rsinst_seconds(uint64_t ticks)
{
    return (double)ticks / rsinst_process->header->ticks_per_second;
}

uint64_t rsinst_start_tick(void)
{
    return rsinst_process->header->start_tick;
}

uint64_t rsinst_long_visit(void)
{
    return rsinst_process->limits.long_visit;
}

bool rsinst_may_record(rsinst_site *site)
{
    /* A copy of the runtime holds the lock while it calls the C library. */
    const struct process *process = rsinst_process;
    rsinst_notice_fork(process);
    if (LIKELY(process) && __atomic_load_n(&process->lock_owner, __ATOMIC_RELAXED) == pthread_self())
        return false;
    if (UNLIKELY(!process || process->phase != PHASE_MEASURING) && !(environ && rsinst_measuring()))
        return false;
    const struct region *region = rsinst_region_at(site);
    return region && rsinst_gate_is_open(region);
}

unsigned *rsinst_busy_devices(void)
{
    return rsinst_process ? &rsinst_process->busy_devices : NULL;
}

void rsinst_set_rank(int rank, int size)
{
    if (!rsinst_measuring())
        return;
    struct image_header *header = rsinst_process->header;
    header->rank = rsinst_process->place.rank = rank;
    header->size = rsinst_process->place.size = size;
    header->flags &= ~(uint32_t)IMAGE_OF_CHILD;
}

void rsinst_mpi_started(int rank, int size)
{
    rsinst_set_rank(rank, size);
    if (rsinst_measuring())
        rsinst_process->header->mpi_state = MPI_STARTED;
}

void rsinst_mpi_finalized(void)
{
    if (rsinst_measuring())
        rsinst_process->header->mpi_state = MPI_FINALIZED;
}

void rsinst_hold_open(void)
{
    rsinst_process->copies++;
}

void rsinst_stop_measuring(void)
{
    rsinst_process->phase = PHASE_OFF;
}

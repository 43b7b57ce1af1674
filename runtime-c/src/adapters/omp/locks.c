/* Tells a trace which lock an OpenMP lock routine has got or is about to give up (spec/probes.md). */
#include "rsinst_regions.h"
#include "rsinst_trace.h"

void link_with_rsinst_acquired(const void *lock);
void link_with_rsinst_releasing(const void *lock);

void link_with_rsinst_acquired(const void *lock)
{
    rsinst_trace_acquire(lock);
}

void link_with_rsinst_releasing(const void *lock)
{
    rsinst_trace_release(lock);
}

/* Simple and nestable locks may differ in kind, and a Fortran external takes only one. */
#define FORTRAN_ENTRIES(suffix, SUFFIX)                                                                                \
    FORTRAN_SUBROUTINE(link_with_rsinst_fgot##suffix, LINK_WITH_RSINST_FGOT##SUFFIX, const void *lock)                 \
    {                                                                                                                  \
        rsinst_trace_acquire(lock);                                                                                    \
    }                                                                                                                  \
    FORTRAN_SUBROUTINE(link_with_rsinst_fgiving##suffix, LINK_WITH_RSINST_FGIVING##SUFFIX, const void *lock)           \
    {                                                                                                                  \
        rsinst_trace_release(lock);                                                                                    \
    }

FORTRAN_ENTRIES(, )
FORTRAN_ENTRIES(_nest, _NEST)

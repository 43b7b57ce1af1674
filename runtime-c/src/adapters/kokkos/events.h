/* The events of Kokkos's tools interface that become regions. Each is passed on to the user's own tool. */
#ifndef RSINST_KOKKOS_EVENTS_H
#define RSINST_KOKKOS_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct kokkos_space {
    char name[64];
};

typedef void kokkos_begin(const char *name, uint32_t device, uint64_t *id);
typedef void kokkos_end(uint64_t id);
typedef void kokkos_push(const char *name);
typedef void kokkos_pop(void);
typedef void kokkos_begin_copy(struct kokkos_space to_space, const char *to_name, const void *to,
                               struct kokkos_space from_space, const char *from_name, const void *from, uint64_t bytes);

/* Kokkos_Profiling_EventSet, whose size and order Kokkos keeps from release to release. */
struct kokkos_callbacks {
    void *life_cycle[4];
    kokkos_begin *begin_for;
    kokkos_end *end_for;
    kokkos_begin *begin_reduce;
    kokkos_end *end_reduce;
    kokkos_begin *begin_scan;
    kokkos_end *end_scan;
    kokkos_push *push_region;
    kokkos_pop *pop_region;
    void *allocations_and_sections[7];
    kokkos_begin_copy *begin_copy;
    kokkos_pop *end_copy;
    void *others[254];
};

/* The callbacks of the user's own tool; null where it has none. */
extern struct kokkos_callbacks rsinst_kokkos_next;

kokkos_begin rsinst_kokkos_begin_for, rsinst_kokkos_begin_reduce, rsinst_kokkos_begin_scan;
kokkos_end rsinst_kokkos_end_for, rsinst_kokkos_end_reduce, rsinst_kokkos_end_scan;
kokkos_push rsinst_kokkos_push_region;
kokkos_pop rsinst_kokkos_pop_region, rsinst_kokkos_end_copy;
kokkos_begin_copy rsinst_kokkos_begin_copy;

/* Whether the caller is the first copy of the runtime to ask, and so the one that is to get the events. */
bool rsinst_kokkos_claim(void);

#pragma GCC visibility pop

#endif

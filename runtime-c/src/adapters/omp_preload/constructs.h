/* OpenMP's constructs in code without probes, as libgomp's entry points and OMPT both report them.
 *
 * Whatever lies directly in a region that a probe has opened is left to the probes, so nothing counts twice. */
#ifndef RSINST_OMP_CONSTRUCTS_H
#define RSINST_OMP_CONSTRUCTS_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* A parallel region between its fork and its join. It fits the one word that OMPT keeps for a tool. */
typedef uintptr_t omp_team;

omp_team rsinst_omp_fork(void);
void rsinst_omp_begin(omp_team team, int thread_number, int team_size);
void rsinst_omp_arrive(omp_team team);
void rsinst_omp_join(omp_team team);

enum construct {
    OMP_BARRIER,
    OMP_WORKSHARING_BARRIER,
    OMP_TASKWAIT,
    OMP_TASKGROUP,
    OMP_CRITICAL,
    OMP_ORDERED,
};

/* A thread starts to wait, has got its turn (at a critical or ordered construct), and goes on. */
void rsinst_omp_wait(enum construct construct);
void rsinst_omp_work(enum construct construct);
void rsinst_omp_leave(enum construct construct);

/* Whether a construct that this thread meets now is this module's to measure. */
bool rsinst_omp_is_unprobed(void);

/* Around the run of a task that was created where rsinst_omp_is_unprobed held. */
void *rsinst_omp_task(void);
void rsinst_omp_task_end(void *token);

#pragma GCC visibility pop

#endif

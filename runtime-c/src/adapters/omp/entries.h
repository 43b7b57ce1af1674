/* The entry points for teams and tasks in C and C++ (spec/probes.md). */
#ifndef RSINST_OMP_ENTRIES_H
#define RSINST_OMP_ENTRIES_H

#include "rsinst_adapter.h"

struct team *link_with_rsinst_fork(rsinst_site *parallel, rsinst_site *barrier, rsinst_site *work);
void link_with_rsinst_begin(struct team *team);
void link_with_rsinst_arrive(struct team *team);
void link_with_rsinst_join(struct team *team);
void *link_with_rsinst_task(rsinst_site *site);
void link_with_rsinst_task_end(void *token);
void link_with_rsinst_task_suspend(rsinst_site *site);
void link_with_rsinst_task_resume(rsinst_site *site);

#endif

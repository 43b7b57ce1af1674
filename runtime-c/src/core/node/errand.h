/* A process's first calls in the experiment, which a file system that hangs would never return from. */
#ifndef RSINST_ERRAND_H
#define RSINST_ERRAND_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* It may run in a copy of the process, where it must use neither libc nor static data, and changes no memory. */
typedef long errand(struct process *process, void *argument);

/* Returns the errand's result; or -ETIMEDOUT if the file system does not answer, which is then not asked again. `kept`
 * is the one open file that the errand needs, or -1. No measured relative of the process lives. */
long rsinst_run_errand(struct process *process, errand *run, void *argument, int kept);

#pragma GCC visibility pop

#endif

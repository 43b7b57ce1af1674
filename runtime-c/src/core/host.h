/* How busy the host was while the process lived, and how much of it the job may use. */
#ifndef RSINST_HOST_H
#define RSINST_HOST_H

#include "core/process.h"

#pragma GCC visibility push(hidden)

/* The caller holds the lock. */
void rsinst_host_begin(struct process *process);
void rsinst_host_end(struct process *process);

#pragma GCC visibility pop

#endif

/* Who this process and its ancestors are, and which launch started it. */
#ifndef RSINST_LINEAGE_H
#define RSINST_LINEAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

/* A process as /proc shows it. The pair is unique on a host between two boots, and outlasts exec. */
struct identity {
    uint64_t pid;
    uint64_t start;
};

/* This process first, then its parent, and so on: enough for a shell, a launcher and a script in between. */
struct lineage {
    struct identity members[6];
    unsigned count; /* at least 1 */
    bool is_parent_a_shell;
};

void rsinst_read_lineage(struct lineage *lineage);

/* The first member alone. */
struct identity rsinst_own_identity(void);

void rsinst_append_host(struct text *text);

/* "BOOT_ID PID_NAMESPACE": what an identity is unique within. */
void rsinst_append_machine(struct text *text);

struct launch {
    int32_t rank;    /* -1 without a launcher */
    int32_t size;    /* 0 if unknown */
    uint64_t key;    /* the same in all ranks */
    bool is_spawned; /* by MPI_Comm_spawn */
};

struct launch rsinst_find_launch(const struct lineage *lineage);

/* A process outside a launch is the first on its node. */
uint64_t rsinst_local_rank(void);

/* Whether a program is a launcher or its daemon. The name may have an ending, as in mpirun.mpich. */
bool rsinst_is_launcher(const char *name);

#pragma GCC visibility pop

#endif

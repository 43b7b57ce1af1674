/* MPI_Pcontrol. */
#include "adapters/user/pcontrol.h"
#include "wrappers.h"

void rsinst_mpi_control(struct rsinst_node **node, struct rsinst_mpi_entry *entry, const void *caller, int level)
{
    /* A pause belongs to the caller. */
    if (level == RSINST_PCONTROL_OFF) {
        rsinst_mpi_leave(node);
        *node = NULL;
    }
    if (rsinst_follow_pcontrol(&entry->site, level) && !*node)
        *node = rsinst_mpi_enter(entry, caller);
}

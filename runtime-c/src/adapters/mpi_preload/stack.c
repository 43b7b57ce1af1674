/* What preloaded MPI wrappers call in place of rsinst_enter_mpi and link_with_rsinst_exit. In a sampled process, a
 * call then hangs under the same frames as its caller's samples. */
#include "rsinst_stack.h"

#include "rsinst_text.h"
#include "rsinst_thread.h"

struct rsinst_node *rsinst_enter_preloaded_mpi(rsinst_site *site);
void rsinst_exit_preloaded_mpi(struct rsinst_node *node);

static bool is_sampled;

__attribute__((constructor(102))) static void read_setting(void)
{
    is_sampled = rsinst_is_preloaded(SAMPLE_MODULE);
}

struct rsinst_node *rsinst_enter_preloaded_mpi(rsinst_site *site)
{
    const struct rsinst_node *open = is_sampled ? rsinst_current() : NULL;
    if (!is_sampled || (open && open->role == NODE_MPI))
        return rsinst_enter_mpi(site);
    return rsinst_enter_from_stack(site);
}

void rsinst_exit_preloaded_mpi(struct rsinst_node *node)
{
    rsinst_exit_from_stack(node);
}

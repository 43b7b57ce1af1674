/* Records OpenMP's constructs with the teams and tasks that probes use. */
#include "adapters/omp_preload/constructs.h"

#include "adapters/omp/entries.h"
#include "rsinst_call_tree.h"
#include "rsinst_stack.h"

#define OMP_RECORD(role, name) RSINST_RECORD("omp", role, "omp%20" name, "")

static rsinst_site parallel_site = OMP_RECORD("parallel", "parallel");
static rsinst_site arrival_site = OMP_RECORD("implicit%20barrier", "implicit%20barrier");
static rsinst_site task_site = OMP_RECORD("task", "task");

static struct {
    rsinst_site waiting;
    rsinst_site body;
    /* Recursive tasks wait at every level, where a walk of the stack would cost more than the task. */
    bool is_too_frequent;
} constructs[] = {
    [OMP_BARRIER] = {OMP_RECORD("barrier", "barrier"), NULL, false},
    [OMP_WORKSHARING_BARRIER] = {RSINST_RECORD("omp", "implicit%20barrier", "omp%20implicit%20barrier",
                                               "omp%20worksharing%20barrier"),
                                 NULL, false},
    [OMP_TASKWAIT] = {OMP_RECORD("taskwait", "taskwait"), NULL, true},
    [OMP_TASKGROUP] = {OMP_RECORD("taskgroup", "taskgroup"), NULL, true},
    [OMP_CRITICAL] = {OMP_RECORD("critical", "critical"), OMP_RECORD("critical%20sblock", "critical%20body"), false},
    [OMP_ORDERED] = {OMP_RECORD("ordered", "ordered"), OMP_RECORD("ordered%20sblock", "ordered%20body"), false},
};

/* An omp_team with this bit is a probe's, and the rest of it is the earlier value of `probed_region`. */
enum { IS_PROBED = 1 };

/* The innermost parallel region that a probe has opened on this thread, and that the library has since started. */
static __thread uintptr_t probed_region;

/* The teams ask these two. This module must not bind to a library's, which may be loaded later or never. */
static __thread int own_number, own_team_size;

int omp_get_thread_num(void);
int omp_get_num_threads(void);

int omp_get_thread_num(void)
{
    return own_number;
}

int omp_get_num_threads(void)
{
    return own_team_size;
}

static bool is_at(const struct rsinst_node *node, rsinst_site *site)
{
    return node && (const char *)rsinst_region_of(node) == __atomic_load_n(site, __ATOMIC_RELAXED);
}

static struct team *own_team(omp_team team)
{
    return team & IS_PROBED ? NULL : (struct team *)team; // NOLINT(performance-no-int-to-ptr): it was a pointer
}

static void leave_frames(struct thread *thread)
{
    while (thread && thread->current->role == NODE_FRAME)
        thread->current = thread->current->link.parent;
}

omp_team rsinst_omp_fork(void)
{
    const struct rsinst_node *open = rsinst_current();
    if (open && open->role == NODE_PARALLEL && !is_at(open, &parallel_site) && (uintptr_t)open != probed_region) {
        omp_team team = probed_region | IS_PROBED;
        probed_region = (uintptr_t)open;
        return team;
    }
    struct rsinst_node *caller = rsinst_count_from_stack(NULL);
    if (caller)
        rsinst_self->current = caller;
    struct team *team = link_with_rsinst_fork(&parallel_site, &arrival_site, NULL);
    if (!team)
        leave_frames(rsinst_self);
    return (omp_team)team;
}

void rsinst_omp_begin(omp_team team, int thread_number, int team_size)
{
    own_number = thread_number;
    own_team_size = team_size;
    link_with_rsinst_begin(own_team(team));
}

void rsinst_omp_arrive(omp_team team)
{
    link_with_rsinst_arrive(own_team(team));
}

void rsinst_omp_join(omp_team team)
{
    if (team & IS_PROBED) {
        probed_region = team - IS_PROBED;
    } else if (team) {
        link_with_rsinst_join(own_team(team));
        leave_frames(rsinst_thread());
    }
}

bool rsinst_omp_is_unprobed(void)
{
    const struct rsinst_node *open = rsinst_current();
    return is_at(open, &parallel_site) || is_at(open, &task_site) || is_at(open, &constructs[OMP_CRITICAL].body) ||
           is_at(open, &constructs[OMP_ORDERED].body);
}

void rsinst_omp_wait(enum construct construct)
{
    if (!rsinst_omp_is_unprobed())
        return;
    if (constructs[construct].is_too_frequent)
        link_with_rsinst_enter(&constructs[construct].waiting);
    else
        rsinst_enter_from_stack(&constructs[construct].waiting);
}

void rsinst_omp_work(enum construct construct)
{
    if (is_at(rsinst_current(), &constructs[construct].waiting))
        link_with_rsinst_enter(&constructs[construct].body);
}

void rsinst_omp_leave(enum construct construct)
{
    struct rsinst_node *open = rsinst_current();
    if (is_at(open, &constructs[construct].body))
        open = open->link.parent;
    if (is_at(open, &constructs[construct].waiting))
        rsinst_exit_from_stack(open);
}

void *rsinst_omp_task(void)
{
    return link_with_rsinst_task(&task_site);
}

void rsinst_omp_task_end(void *token)
{
    link_with_rsinst_task_end(token);
}

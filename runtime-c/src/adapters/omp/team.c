/* Parallel regions (spec/probes.md). No barrier is added: each thread opens the implicit barrier as it arrives, and the
 * master tells the workers the time of the join, which they book at their next event. */
#include "adapters/omp/entries.h"
#include "rsinst_call_tree.h"
#include "rsinst_regions.h"

/* Weak, so that the link needs no OpenMP library that the program does not. */
extern int omp_get_thread_num(void) __attribute__((weak, visibility("default")));
extern int omp_get_num_threads(void) __attribute__((weak, visibility("default")));

enum { ROSTER_SIZE = 63 };

/* Workers by thread number. An entry is written only when it changes, so the lines stay in every cache. */
struct roster {
    struct thread_record *members[ROSTER_SIZE];
    struct roster *next;
};

/* One for each call path of a parallel region, on the thread that opens it. */
struct team { // NOLINT(clang-analyzer-optin.performance.Padding): what is written has its own cache lines
    struct thread *master;
    struct rsinst_node *node;
    uint32_t parent_id;
    struct region *parallel;
    struct region *barrier;
    struct region *work;
    /* The master's own. */
    _Alignas(64) int size;
    uint32_t suspension_count;
    uint64_t number; /* of this execution, in a trace */
    _Alignas(64) struct roster roster;
};

static struct team *team_of(struct thread *thread, struct rsinst_node *node)
{
    if (UNLIKELY(!node->team) && (node->team = rsinst_allocate(sizeof(struct team)))) {
        node->team->master = thread;
        node->team->node = node;
        node->team->parent_id = node->parent_id;
        node->team->parallel = rsinst_region_of(node);
    }
    return node->team;
}

static struct team *fork_team(struct region *parallel, struct region *barrier, struct region *work)
{
    struct thread *thread = parallel && barrier && rsinst_gate_is_open(parallel) ? rsinst_thread() : NULL;
    if (!thread)
        return NULL;
    rsinst_settle_if_released(thread);
    struct rsinst_node *node = rsinst_child(thread, parallel, NODE_PARALLEL);
    struct team *team = node ? team_of(thread, node) : NULL;
    if (!team)
        return NULL;
    /* Two directives from one macro have the same line, and so the same team. */
    if (team->barrier != barrier || team->work != work) {
        team->barrier = barrier;
        team->work = work;
    }
    team->size = 1;
    team->suspension_count = thread->suspension_count;
    rsinst_open_at(thread, node, rsinst_now());
    if (UNLIKELY(thread->stream)) {
        team->number = ++thread->teams;
        STREAM_ADD(thread, node->entered, RSINST_EVENT_FORK, node->id, team->number);
    }
    return team;
}

struct team *link_with_rsinst_fork(rsinst_site *parallel, rsinst_site *barrier, rsinst_site *work)
{
    return fork_team(rsinst_region_at(parallel), rsinst_region_at(barrier), work ? rsinst_region_at(work) : NULL);
}

static struct roster *next_roster(struct roster *roster)
{
    struct roster *next = __atomic_load_n(&roster->next, __ATOMIC_ACQUIRE);
    if (next)
        return next;
    struct roster *fresh = rsinst_allocate(sizeof *fresh);
    return __atomic_compare_exchange_n(&roster->next, &next, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? fresh
                                                                                                               : next;
}

static void enrol(struct team *team, struct thread_record *record, int number)
{
    struct roster *roster = &team->roster;
    for (; roster && number >= ROSTER_SIZE; number -= ROSTER_SIZE)
        roster = next_roster(roster);
    if (roster && roster->members[number] != record)
        roster->members[number] = record;
}

/* A worker's tree starts at the region, and refers to the master's path instead of repeating it. */
static struct rsinst_node *worker_node(struct thread *thread, struct team *team)
{
    struct rsinst_node *node = rsinst_find_child(thread, team);
    return node ? node
                : rsinst_add_child(thread, (struct child_request){team, team->parallel, NODE_WORKER, team->parent_id});
}

static __attribute__((noinline)) void trace_begin(struct thread *thread, const struct team *team,
                                                  const struct rsinst_node *node, int number, uint64_t now)
{
    int size = omp_get_num_threads ? omp_get_num_threads() : 1;
    STREAM_ADD(thread, now, RSINST_EVENT_TEAM_BEGIN, node->id, team->number, team->master->record->index,
               (uint64_t)number, (uint64_t)size);
}

void link_with_rsinst_begin(struct team *team)
{
    struct thread *thread = team ? rsinst_thread() : NULL;
    if (!thread)
        return;
    int number = 0;
    if (thread == team->master) {
        team->size = omp_get_num_threads ? omp_get_num_threads() : 1;
        if (UNLIKELY(thread->stream))
            trace_begin(thread, team, team->node, 0, rsinst_now());
        if (team->work)
            rsinst_open_at(thread, rsinst_child(thread, team->work, NODE_PLAIN), rsinst_now());
    } else {
        if (thread->worker_node)
            rsinst_settle(thread);
        number = omp_get_thread_num ? omp_get_thread_num() : 0;
        enrol(team, thread->record, number);
        uint64_t now = rsinst_now();
        thread->worker_node = worker_node(thread, team);
        rsinst_open_at(thread, thread->worker_node, now);
        if (UNLIKELY(thread->stream) && thread->worker_node)
            trace_begin(thread, team, thread->worker_node, number, now);
        if (team->work && thread->worker_node)
            rsinst_open_at(thread, rsinst_child(thread, team->work, NODE_PLAIN), now);
    }
    if (UNLIKELY(thread->record->omp_thread < 0))
        thread->record->omp_thread = number;
}

void link_with_rsinst_arrive(struct team *team)
{
    struct thread *thread = team ? rsinst_self : NULL;
    if (!thread)
        return;
    const struct rsinst_node *node = thread == team->master ? team->node : thread->worker_node;
    if (!node || rsinst_open_counterpart(thread, node) != node)
        return;
    uint64_t now = rsinst_now();
    rsinst_close_below(thread, node, now);
    rsinst_open_at(thread, rsinst_child(thread, team->barrier, NODE_ARRIVAL), now);
    /* The master of an earlier team may have been late with its news. */
    if (thread != team->master)
        thread->record->settled = __atomic_load_n(&thread->record->released, __ATOMIC_RELAXED);
}

void link_with_rsinst_join(struct team *team)
{
    struct thread *thread = rsinst_self;
    if (!team || thread != team->master) {
        /* In a child that was forked inside the region. */
        if (team)
            link_with_rsinst_exit(team->node);
        return;
    }
    uint64_t now = rsinst_now();
    const struct roster *roster = &team->roster;
    for (int number = 1; roster && number < team->size; number++) {
        if (number % ROSTER_SIZE == 0)
            roster = roster->next;
        if (roster && roster->members[number % ROSTER_SIZE])
            __atomic_store_n(&roster->members[number % ROSTER_SIZE]->released, now, __ATOMIC_RELAXED);
    }
    if (rsinst_open_counterpart(thread, team->node))
        rsinst_close_below(thread, team->node->link.parent, now);
    thread->suspension_count = team->suspension_count;
}

FORTRAN_SUBROUTINE(link_with_rsinst_ffork, LINK_WITH_RSINST_FFORK, struct team **team, const uint64_t *key,
                   const char *record, const uint64_t *barrier_key, const char *barrier_record,
                   const uint64_t *work_key, const char *work_record)
{
    *team = fork_team(rsinst_fortran_region(key, record), rsinst_fortran_region(barrier_key, barrier_record),
                      *work_key ? rsinst_fortran_region(work_key, work_record) : NULL);
}

FORTRAN_SUBROUTINE(link_with_rsinst_fbegin, LINK_WITH_RSINST_FBEGIN, struct team **team)
{
    link_with_rsinst_begin(*team);
}

FORTRAN_SUBROUTINE(link_with_rsinst_farrive, LINK_WITH_RSINST_FARRIVE, struct team **team)
{
    link_with_rsinst_arrive(*team);
}

FORTRAN_SUBROUTINE(link_with_rsinst_fjoin, LINK_WITH_RSINST_FJOIN, struct team **team)
{
    link_with_rsinst_join(*team);
}

/* Decides how closely each call path is watched, and estimates the time of the visits that were only counted. */
#include "core/adapt.h"

#include <sys/resource.h>

#include "core/image.h"
#include "rsinst_call_tree.h"

enum {
    /* Mean lengths of a visit, in nanoseconds. Timing adds about 2% at the first. Counting adds 1% at the second, and
     * 3% at the third. */
    SHORT_BELOW = 2000,
    BRIEF_BELOW = 1000,
    TINY_BELOW = 300,
    /* A sample longer than this is a change of behaviour or a lost time slice, and says nothing of its neighbours. */
    LONG_VISIT = 200000,
    LONG_VISITS_IN_WAIT = 5,

    FIRST_REVIEW = 4,   /* timed visits */
    WINDOW = 2048,      /* timed visits between reviews; eight times as many for each strike */
    SHORT_WINDOW = 256, /* for a region that has been stopped before, whose figures cannot become exact again */
    MOST_STRIKES = 2,
    SAMPLES_PER_REVIEW = 32,
    SAMPLES_PER_RETRY = 4,

    /* The visits after which a path stops its region. Samples then give the time, so only the count is given up. */
    STOP_TINY_AFTER = 20000,
    STOP_BRIEF_AFTER = 500000,

    /* In units of LONG_VISIT. A path of long visits keeps its region for good once it has taken 2 ms. Until then it may
     * be part of starting up, and spares the region for 0.1 s at a time, by when its share is under 2%. */
    KEEP_AFTER = 10,
    SPARE_FOR = 50 * KEEP_AFTER,

    /* A gap is at most this share of the visits so far, which bounds the error from the last, unfinished one. */
    GAP_SHARE = 128,
    LONGEST_GAP = 127,

    /* Recursion through several functions can make a new call path of every visit. */
    DEEP = 16,
    MOST_BRANCHINGS = 50000,
};

static bool was_stopped(const struct rsinst_node *node)
{
    return __atomic_load_n(&rsinst_region_of(node)->was_stopped, __ATOMIC_RELAXED);
}

static void start_window(struct rsinst_node *node, enum pace pace)
{
    node->pace = (uint8_t)pace;
    node->window_time = node->time;
    node->window_visits = (uint32_t)node->visits;
    node->samples = 0;
    uint32_t window = !node->strikes && was_stopped(node) ? SHORT_WINDOW : (uint32_t)WINDOW << 3 * node->strikes;
    node->until_review = pace == PACE_LONG ? FIRST_REVIEW : window;
}

static uint64_t window_mean(const struct rsinst_node *node)
{
    uint32_t visits = (uint32_t)node->visits - node->window_visits;
    return rsinst_ticks_between(node->window_time, node->time) / (visits ? visits : 1);
}

/* The gap is random so that no period in the lengths of visits can keep step with it. */
static void draw_gap(struct thread *thread, struct rsinst_node *node, uint64_t now)
{
    thread->random = thread->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t longest = node->visits / GAP_SHARE < LONGEST_GAP ? node->visits / GAP_SHARE : LONGEST_GAP;
    node->gap = node->skip = (uint16_t)((thread->random >> 32) * (longest + 1) >> 32);
    node->last_sample = now;
    node->until_review = 1;
}

/* It wraps round in about a day, which can only spare a region for a moment. */
static uint32_t coarse(uint64_t ticks)
{
    return (uint32_t)(ticks >> 16);
}

static bool is_spared(const struct region *region, uint64_t now)
{
    uint32_t left = __atomic_load_n(&region->spared_until, __ATOMIC_RELAXED) - coarse(now);
    /* Twice, since another thread may have read the clock later. */
    return left < 2 * coarse(SPARE_FOR * rsinst_process->limits.long_visit);
}

/* Writes seldom, since every thread's probes read this cache line. */
static void spare(struct region *region, uint64_t now)
{
    uint64_t long_visit = rsinst_process->limits.long_visit;
    uint32_t until = coarse(now + SPARE_FOR * long_visit);
    if (until - __atomic_load_n(&region->spared_until, __ATOMIC_RELAXED) > coarse(KEEP_AFTER * long_visit))
        __atomic_store_n(&region->spared_until, until, __ATOMIC_RELAXED);
}

/* Whether the thread has blocked since this was last asked. */
static bool has_waited(struct thread *thread)
{
    struct rusage usage = {0};
    SYSTEM(getrusage, RUSAGE_THREAD, &usage);
    bool is_news = usage.ru_nvcsw != thread->waits;
    thread->waits = usage.ru_nvcsw;
    return is_news;
}

/* Whether a long visit of a short path is a reason to time the next ones. Samples of processor time find a visit that
 * computes for long, and one that has merely lost its processor says nothing of the others. */
static bool is_warning(struct thread *thread)
{
    return !rsinst_process->may_stop_regions || has_waited(thread);
}

static void review_timed(struct thread *thread, struct rsinst_node *node, uint64_t ticks, uint64_t now)
{
    const struct limits *limits = &rsinst_process->limits;
    bool is_whole_window = node->pace == PACE_TIMED && ticks <= limits->long_visit;
    if (node->strikes && node->pace == PACE_TIMED && node->until_review && !is_warning(thread)) {
        node->window_time += ticks;
        return;
    }
    uint64_t mean = window_mean(node);
    uint64_t length = node->pace == PACE_LONG ? node->time / node->timed : node->min;
    bool is_long = length > limits->short_below || (is_whole_window && mean > limits->short_below);
    if (is_long) {
        struct region *region = rsinst_region_of(node);
        if (node->time < KEEP_AFTER * limits->long_visit) {
            spare(region, now);
            start_window(node, PACE_LONG);
            return;
        }
        rsinst_region_keep(region);
    }
    if (is_whole_window && mean < limits->short_below) {
        node->head.flags |= NODE_ESTIMATED;
        start_window(node, PACE_SAMPLED);
        draw_gap(thread, node, now);
    } else {
        start_window(node, PACE_TIMED);
    }
}

static bool may_stop(const struct rsinst_node *node, uint64_t mean, uint64_t now)
{
    const struct process *process = rsinst_process;
    const struct region *region = rsinst_region_of(node);
    bool is_hot = (mean < process->limits.tiny_below && node->visits >= STOP_TINY_AFTER) ||
                  (mean < process->limits.brief_below && (node->visits >= STOP_BRIEF_AFTER || was_stopped(node)));
    return process->may_stop_regions && is_hot &&
           __atomic_load_n(&region->treatment, __ATOMIC_RELAXED) == MAY_BE_STOPPED && !is_spared(region, now);
}

/* Whether one of the visits that were only counted may have waited for long. No sample of processor time would show
 * that. */
static bool may_have_blocked(struct thread *thread, const struct rsinst_node *node, uint64_t now)
{
    uint64_t caller_entered = node->link.parent->entered;
    return rsinst_ticks_between(node->last_sample, now) >= LONG_VISITS_IN_WAIT * thread->long_visit &&
           node->strikes < MOST_STRIKES && thread->last_long_visit <= node->last_sample &&
           caller_entered <= node->last_sample && has_waited(thread);
}

/* A sample stands for the visits that were skipped just before it. */
static void review_sample(struct thread *thread, struct rsinst_node *node, uint64_t ticks, uint64_t now)
{
    const struct limits *limits = &rsinst_process->limits;
    uint64_t estimate = node->gap * rsinst_ticks_between(limits->clock_share, ticks);
    node->gap = 0;
    bool is_long = ticks > limits->long_visit;
    uint64_t elapsed = rsinst_ticks_between(node->last_sample, now - ticks);
    /* Our handler has lengthened this visit, and not the skipped ones. */
    if (thread->last_interruption > now - ticks && estimate > elapsed)
        estimate = elapsed;
    if (is_long || may_have_blocked(thread, node, now)) {
        node->time += estimate < elapsed ? estimate : elapsed;
        node->strikes += node->strikes < MOST_STRIKES && (!is_long || is_warning(thread));
        start_window(node, PACE_TIMED);
        return;
    }
    node->time += estimate;
    if (++node->samples == SAMPLES_PER_REVIEW) {
        uint64_t mean = window_mean(node);
        /* Twice the limit, so that a path near it does not go back and forth. */
        start_window(node, mean > 2 * limits->short_below ? PACE_TIMED : PACE_SAMPLED);
        if (node->pace == PACE_TIMED)
            return;
        if (may_stop(node, mean, now)) {
            rsinst_region_stop(rsinst_region_of(node), true);
            /* The visit after the rest is timed, and stands for no other. */
            node->until_review = 1;
            node->last_sample = now;
            node->samples = SAMPLES_PER_REVIEW - SAMPLES_PER_RETRY;
            return;
        }
    }
    draw_gap(thread, node, now);
}

void rsinst_credit_long_visit(const struct rsinst_node *node, uint64_t ticks)
{
    for (struct rsinst_node *above = node->link.parent; above->entered == NODE_UNTIMED; above = above->link.parent) {
        above->time += ticks;
        /* So that a long sample does not claim these ticks for the skipped visits again. */
        above->last_sample += ticks;
    }
}

/* A first visit often has more to do than the others. */
static void note_if_longest(struct rsinst_node *node, uint64_t ticks, uint64_t now)
{
    enum { LEAST = 250 }; /* in units of LONG_VISIT */
    if (ticks < node->max || ticks < LEAST * rsinst_process->limits.long_visit || node->timed < 2 ||
        node->role == NODE_MPI)
        return;
    struct longest_record *longest = rsinst_node_record(node, rsinst_at(TYPE_LONGEST), TYPE_LONGEST);
    if (longest) {
        longest->end_tick = now;
        longest->ticks = ticks;
    }
}

void rsinst_review_and_ascend(struct thread *thread, struct rsinst_node *node, uint64_t ticks, uint64_t now)
{
    bool is_long = ticks > rsinst_process->limits.long_visit;
    if (is_long) {
        rsinst_credit_long_visit(node, ticks);
        thread->last_long_visit = now;
        note_if_longest(node, ticks, now);
    }
    if (node->pace == PACE_SAMPLED)
        review_sample(thread, node, ticks, now);
    else if (node->pace != PACE_FIXED && (is_long || node->until_review == 0))
        review_timed(thread, node, ticks, now);
    rsinst_ascend(thread, node);
}

void rsinst_adapt_new_node(struct rsinst_node *node, struct region *region)
{
    enum adapt_setting adaptation = rsinst_process->adaptation;
    enum treatment treatment = (enum treatment)__atomic_load_n(&region->treatment, __ATOMIC_RELAXED);
    if (adaptation == ADAPT_OFF || treatment == ALWAYS_TIMED)
        return;
    node->pace = PACE_NEW;
    node->until_review = FIRST_REVIEW;
    bool is_branching = node->depth > DEEP && node->link.parent->last_child;
    if (adaptation == ADAPT_AUTO && is_branching &&
        __atomic_add_fetch(&region->branchings, 1, __ATOMIC_RELAXED) >= MOST_BRANCHINGS)
        rsinst_region_stop(region, false);
}

/* Ticks for each empty visit of a node that is in no image: the least of a few rounds. */
static double visit_cost(struct rsinst_node *node, bool is_timed)
{
    enum { ROUNDS = 4, VISITS = 32 };
    rsinst_site site = node->link.key;
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        node->skip = is_timed ? 0 : VISITS;
        uint64_t start = rsinst_now();
        for (int visit = 0; visit < VISITS; visit++)
            link_with_rsinst_exit(link_with_rsinst_enter(&site));
        uint64_t ticks = rsinst_now() - start;
        least = ticks < least ? ticks : least;
    }
    return (double)least / VISITS;
}

void rsinst_adapt_calibrate(struct process *process)
{
    struct thread thread = {.current = &thread.root, .long_visit = UINT64_MAX};
    struct rsinst_node node = {.link = {"", &thread.root}, .depth = 1};
    thread.root.last_child = &node;
    struct thread *real = rsinst_self;
    rsinst_own_thread = &thread;
    process->header->counted_cost = visit_cost(&node, false);
    process->header->timed_cost = visit_cost(&node, true);
    rsinst_own_thread = real;

    rsinst_stamp(process->header, &process->clock);
    double per_nanosecond = process->header->ticks_per_second / 1e9;
    process->limits = (struct limits){
        .tiny_below = (uint64_t)(TINY_BELOW * per_nanosecond),
        .brief_below = (uint64_t)(BRIEF_BELOW * per_nanosecond),
        .short_below = (uint64_t)(SHORT_BELOW * per_nanosecond),
        .long_visit = (uint64_t)(LONG_VISIT * per_nanosecond),
        /* One of the two reads of the clock falls inside the visit. */
        .clock_share = (uint64_t)(process->header->timed_cost / 2),
    };
}

/* Reads a group of perf events at the boundaries of regions. */
#include "core/counter/boundary.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

#include "core/adapt.h"
#include "core/regions.h"
#include "rsinst_perf_event.h"
#include "rsinst_text.h"
#include "rsinst_trace.h"

enum { MOST_COUNTERS = 8 };

struct counter_choice {
    unsigned count;
    struct perf_code codes[MOST_COUNTERS];
    char names[MOST_COUNTERS][LONGEST_EVENT + 1];
    rsinst_site metrics[MOST_COUNTERS];
    bool has_warned;
};

/* What a read of the group's first descriptor yields. */
struct group_reading {
    uint64_t count;
    uint64_t time_enabled;
    uint64_t time_running;
    uint64_t values[MOST_COUNTERS];
};

struct counters {
    unsigned count; /* 0 once they are closed */
    bool is_reading;
    int files[MOST_COUNTERS];
    uint64_t ids[MOST_COUNTERS];
    struct group_reading last;
};

void rsinst_counters_choose(struct process *process)
{
    const char *list = rsinst_setting(SETTING_COUNTERS);
    struct counter_choice *choice = list ? rsinst_allocate(sizeof *choice) : NULL;
    char word[LONGEST_EVENT + 1];
    while (choice && (list = rsinst_next_event(list, word))) {
        struct perf_code code;
        bool is_repeated = false;
        for (unsigned i = 0; i < choice->count; i++)
            is_repeated |= rsinst_event_is(word, choice->names[i]);
        if (!rsinst_find_perf_event(word, &code)) {
            WARN("RSINST_COUNTERS: ", word, " is unknown, and is not counted; `rsinst run -L` lists the events");
        } else if (choice->count == MOST_COUNTERS) {
            WARN("RSINST_COUNTERS: ", word, " is one too many, and is not counted");
        } else if (!is_repeated) {
            choice->codes[choice->count] = code;
            rsinst_copy(choice->names[choice->count++], word, sizeof word);
        }
    }
    process->counters = choice && choice->count ? choice : NULL;
}

/* The program may count on the low numbers, and `select` takes none from 1024 on. */
static int move_out_of_the_way(int file)
{
    enum { LOWEST_WANTED = 1024 };
    struct rlimit limit = {0};
    SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    long moved =
        SYSTEM(fcntl, file, F_DUPFD_CLOEXEC, limit.rlim_cur / 2 < LOWEST_WANTED ? limit.rlim_cur / 2 : LOWEST_WANTED);
    SYSTEM(close, file);
    return (int)moved;
}

/* The program may have closed the descriptor, and got its number for a file of its own. */
static bool is_still_open(const struct counters *counters, unsigned index)
{
    uint64_t id = 0;
    return SYSTEM(ioctl, counters->files[index], PERF_EVENT_IOC_ID, &id) == 0 && id == counters->ids[index];
}

static void close_all(struct counters *counters)
{
    while (counters->count > 0)
        if (is_still_open(counters, --counters->count))
            SYSTEM(close, counters->files[counters->count]);
}

static void warn_once(const char *what, const char *cause)
{
    if (!__atomic_exchange_n(&rsinst_process->counters->has_warned, true, __ATOMIC_RELAXED))
        WARN("RSINST_COUNTERS: cannot count ", what, ": ", cause);
}

static bool open_next(struct counters *counters, const struct counter_choice *choice)
{
    unsigned index = counters->count;
    struct perf_event_attr attributes = {
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = index == 0,
    };
    int file = rsinst_open_perf_event(choice->codes[index], &attributes, index ? counters->files[0] : -1);
    file = file < 0 ? file : move_out_of_the_way(file);
    if (file < 0) {
        warn_once(choice->names[index], rsinst_perf_error_text(file));
        return false;
    }
    counters->files[counters->count++] = file;
    SYSTEM(ioctl, file, PERF_EVENT_IOC_ID, &counters->ids[index]);
    return true;
}

void rsinst_counters_begin_thread(struct thread *thread)
{
    const struct counter_choice *choice = rsinst_process->counters;
    struct counters *counters = choice ? rsinst_allocate(sizeof *counters) : NULL;
    if (!counters)
        return;
    while (counters->count < choice->count && open_next(counters, choice))
        continue;
    if (counters->count == choice->count && SYSTEM(ioctl, counters->files[0], PERF_EVENT_IOC_ENABLE, 0) == 0)
        thread->counters = counters;
    else
        close_all(counters);
}

void rsinst_counters_end_thread(struct thread *thread)
{
    if (thread->counters)
        close_all(thread->counters);
}

static void add(struct rsinst_node *node, unsigned index, double amount, double total)
{
    struct counter_choice *choice = rsinst_process->counters;
    bool is_time = rsinst_is_perf_clock(choice->codes[index]);
    rsinst_site *metric = &choice->metrics[index];
    if (!*metric)
        *metric = rsinst_define("metric", is_time ? "double" : "uint64", choice->names[index], is_time ? "sec" : "occ",
                                NULL, 0);
    if (!*metric || amount == 0)
        return;
    if (node && is_time)
        rsinst_add_double(node, metric, amount * 1e-9);
    else if (node)
        rsinst_add_uint64(node, metric, (uint64_t)amount);
    /* An event of the present moment must not precede those that a team books for an earlier one. */
    const struct rsinst_node *open = rsinst_current();
    if (open && open->entered != NODE_CLOSED && open->role != NODE_PARALLEL && open->role != NODE_WORKER)
        rsinst_trace_counter(metric, is_time ? total * 1e-9 : total);
}

static void book(struct counters *counters, struct rsinst_node *node)
{
    struct group_reading now = {0};
    if (!is_still_open(counters, 0) || SYSTEM(read, counters->files[0], &now, sizeof now) <= 0 ||
        now.count != counters->count) {
        warn_once("to the end", "the program has closed the counters' file descriptors");
        close_all(counters);
        return;
    }
    /* Events that take turns on the processor's counters are scaled to the whole time. */
    uint64_t enabled = now.time_enabled - counters->last.time_enabled;
    uint64_t running = now.time_running - counters->last.time_running;
    struct floating_point program = rsinst_set_floating_point_aside();
    double scale = running > 0 && running < enabled ? (double)enabled / (double)running : 1;
    for (unsigned i = 0; i < counters->count; i++)
        add(node, i, (double)(now.values[i] - counters->last.values[i]) * scale, (double)now.values[i]);
    rsinst_restore_floating_point(program);
    counters->last = now;
}

void rsinst_counters_book(struct thread *thread, struct rsinst_node *node)
{
    struct counters *counters = thread->counters;
    if (counters->count == 0 || counters->is_reading)
        return;
    counters->is_reading = true;
    IN_ORDER();
    while (node->role == NODE_FRAME || node->pace == PACE_SAMPLED)
        node = node->link.parent;
    book(counters, node->depth > 0 ? node : NULL);
    IN_ORDER();
    counters->is_reading = false;
}

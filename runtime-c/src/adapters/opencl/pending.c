/* Asks the driver, during the program's own later calls, how long its commands took.
 *
 * Callbacks would do this on the driver's threads, which may not get to it before the program exits. The driver is
 * never called under the lock, because it may hold a lock of its own while it runs one of the program's callbacks. */
#include "adapters/opencl/pending.h"

#include <stdlib.h>

#include "adapters/device/work.h"
#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_trace.h"

struct pending {
    struct pending *next;
    struct command command;
};

struct queue {
    struct queue *next;
    word handle;
    struct disguise disguise;
    struct pending *first;
    struct pending **end;

    /* The rest belongs to the one thread that is collecting. */
    bool is_being_collected;
    /* One moment by both clocks. */
    uint64_t anchor_tick;
    uint64_t anchor_nanosecond;
};

/* Queues are only ever added, at the front, so that readers need no lock. */
static struct queue *_Atomic queues;
static struct pending *spare;
static bool is_locked;
static _Atomic bool has_lost_a_time;
/* A forked child has no use of its parent's driver. */
static long owner;

UNSEEN_QUERY(clGetEventInfo)
UNSEEN_QUERY(clGetEventProfilingInfo)

static struct rsinst_wrapped retain = FUNCTION(clRetainEvent), release = FUNCTION(clReleaseEvent);

static void call_on(struct rsinst_wrapped *function, word event)
{
    ((int32_t(*)(word))rsinst_opencl_next(function, NULL))(event);
}

/* Not a mutex, which the module for POSIX threads would report as the program's. */
static void lock(void)
{
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE))
        SYSTEM(sched_yield);
}

static void unlock(void)
{
    __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
}

static struct queue *find(word handle)
{
    struct queue *queue = queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

static void collect_at_exit(void);

static struct queue *find_or_add(word handle)
{
    lock();
    struct queue *queue = find(handle);
    bool is_first = !queues;
    if (!queue && (queue = rsinst_allocate(sizeof *queue))) {
        *queue = (struct queue){.next = queues, .handle = handle, .end = &queue->first};
        queues = queue;
    }
    unlock();
    /* This late, so that it runs before the driver's own handlers. */
    if (is_first) {
        owner = SYSTEM(getpid);
        atexit(collect_at_exit);
    }
    return queue;
}

void rsinst_opencl_created(word handle, const struct disguise *disguise)
{
    struct queue *queue = find_or_add(handle);
    if (queue) {
        queue->disguise = *disguise;
        rsinst_device_add_stream((uintptr_t)queue);
    }
}

struct disguise *rsinst_opencl_disguise_of(word handle)
{
    struct queue *queue = find(handle);
    return queue && queue->disguise.is_worn ? &queue->disguise : NULL;
}

static uint64_t tick_of(const struct queue *queue, uint64_t nanosecond)
{
    double seconds = (double)(int64_t)(nanosecond - queue->anchor_nanosecond) / 1e9;
    return queue->anchor_tick + (uint64_t)(int64_t)(seconds * rsinst_trace_rate());
}

/* The anchor moves only when a command contradicts it, which keeps the commands of a queue in their order. */
static void trace(struct queue *queue, const struct command *command, uint64_t start, uint64_t end)
{
    uint64_t queued;
    if (!unseen_clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued))
        return;
    uint64_t tick = queue->anchor_tick ? tick_of(queue, queued) : 0;
    if (tick < command->before || tick > command->after) {
        queue->anchor_tick = tick < command->before ? command->before : command->after;
        queue->anchor_nanosecond = queued;
    }
    rsinst_device_trace((struct device_account){command->node, NULL}, (uintptr_t)queue, tick_of(queue, start),
                        tick_of(queue, end));
}

static void book(struct queue *queue, const struct command *command)
{
    uint64_t start, end;
    if (!unseen_clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_START, sizeof start, &start) ||
        !unseen_clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_END, sizeof end, &end) || end < start) {
        has_lost_a_time = true;
        return;
    }
    rsinst_device_time((struct device_account){command->node, NULL}, end - start);
    if (rsinst_tracing())
        trace(queue, command, start, end);
}

/* Returns false while the command is under way. One that has failed has no time. */
static bool settle(struct queue *queue, const struct command *command)
{
    int32_t status = -1;
    unseen_clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status);
    if (status > CL_COMPLETE)
        return false;
    if (status == CL_COMPLETE && command->node)
        book(queue, command);
    call_on(&release, command->event);
    return true;
}

static void discard(struct queue *queue, struct pending **link)
{
    lock();
    struct pending *pending = *link;
    *link = pending->next;
    if (!*link)
        queue->end = link;
    pending->next = spare;
    spare = pending;
    unlock();
}

/* Stopping at the first unfinished command keeps the cost of a long queue linear. */
static void collect(struct queue *queue, bool goes_on)
{
    if (!__atomic_load_n(&queue->first, __ATOMIC_RELAXED) ||
        __atomic_exchange_n(&queue->is_being_collected, true, __ATOMIC_ACQUIRE))
        return;
    int saved = errno;
    struct pending **link = &queue->first;
    for (struct pending *pending; (pending = __atomic_load_n(link, __ATOMIC_ACQUIRE));) {
        if (settle(queue, &pending->command))
            discard(queue, link);
        else if (goes_on)
            link = &pending->next;
        else
            break;
    }
    errno = saved;
    __atomic_store_n(&queue->is_being_collected, false, __ATOMIC_RELEASE);
}

static bool is_any_pending(void)
{
    const struct queue *queue = queues;
    while (queue && !__atomic_load_n(&queue->first, __ATOMIC_RELAXED))
        queue = queue->next;
    return queue != NULL;
}

void rsinst_opencl_collect(word finished)
{
    for (struct queue *queue = queues; queue; queue = queue->next)
        collect(queue, queue->handle == finished);
    rsinst_device_has_queued(is_any_pending());
}

void rsinst_opencl_watch(word handle, struct command command, bool is_retained)
{
    if (!is_retained)
        call_on(&retain, command.event);
    struct queue *queue = find_or_add(handle);
    lock();
    struct pending *pending = NULL;
    if (queue && spare) {
        pending = spare;
        spare = spare->next;
    } else if (queue) {
        pending = rsinst_allocate(sizeof *pending);
    }
    if (pending) {
        *pending = (struct pending){NULL, command};
        __atomic_store_n(queue->end, pending, __ATOMIC_RELEASE);
        queue->end = &pending->next;
    }
    unlock();
    if (pending) {
        collect(queue, false);
        rsinst_device_has_queued(is_any_pending());
    } else {
        has_lost_a_time = true;
        call_on(&release, command.event);
    }
}

/* Waiting for what is left could hang a program that would have ended. */
static void collect_at_exit(void)
{
    if (owner != SYSTEM(getpid))
        return;
    bool has_unfinished = false;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        collect(queue, true);
        has_unfinished |= queue->first != NULL;
    }
    if (has_unfinished)
        rsinst_note("warning", "Some OpenCL commands had not finished at exit, so their device time is missing.");
    if (has_lost_a_time)
        rsinst_note("warning", "The OpenCL driver gave no times for some commands, so their device time is missing.");
}

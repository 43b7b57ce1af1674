/* The timers and perf events that raise the signal. */
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>

#include "adapters/sample/sampler.h"
#include "rsinst_text.h"

static const struct perf_code task_clock = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK};

/* What PERF_SAMPLE_READ puts into the ring. */
struct reading {
    uint64_t count;
    uint64_t time_enabled;
    uint64_t time_running;
};

/* For the report alone. */
#define NOTE_ONCE(text)                                                                                                \
    do {                                                                                                               \
        static bool has_noted;                                                                                         \
        if (!__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))                                                  \
            rsinst_note("warning", text);                                                                              \
    } while (0)

static clockid_t clock_of(const struct event *event)
{
    return event->kind == EVENT_REALTIME ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
}

/* The kernel's option for that, POSIX_CPU_TIMERS_TASK_WORK, is on wherever it exists. */
bool rsinst_are_timers_safe(void)
{
#if defined(__aarch64__)
    enum { FIRST_MAJOR = 5, FIRST_MINOR = 16 };
#else
    enum { FIRST_MAJOR = 5, FIRST_MINOR = 9 };
#endif
    struct utsname names = {0};
    SYSTEM(uname, &names);
    const char *release = names.release;
    uint64_t major = rsinst_parse_number(&release, 10);
    release += *release == '.';
    return major > FIRST_MAJOR || (major == FIRST_MAJOR && rsinst_parse_number(&release, 10) >= FIRST_MINOR);
}

static bool may_use_timers(void)
{
    return rsinst_sampling->are_timers_safe || rsinst_sampling->is_preloaded;
}

static long set_timer(const struct source *source, const struct event *event, uint64_t first, struct itimerspec *last)
{
    const struct itimerspec setting = {
        .it_interval = {(time_t)(event->period / SECOND), (long)(event->period % SECOND)},
        .it_value = {(time_t)(first / SECOND), (long)(first % SECOND)},
    };
    return SYSTEM(timer_settime, source->timer, 0, &setting, last);
}

static long start_timer(struct source *source, const struct event *event)
{
    struct sigevent request = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    request.sigev_value.sival_ptr = (void *)event;
    request._sigev_un._tid = (int)SYSTEM(gettid);
    long error = SYSTEM(timer_create, clock_of(event), &request, &source->timer);
    if (error)
        return error;
    source->has_timer = true;
    return set_timer(source, event, source->time_left ? source->time_left : event->period, NULL);
}

int64_t rsinst_hold_source(const struct source *source, const struct event *event)
{
    struct itimerspec last = {0};
    bool may_interrupt = source->has_timer && (event->kind == EVENT_REALTIME || !rsinst_sampling->are_timers_safe);
    if (!may_interrupt || set_timer(source, event, 0, &last))
        return -1;
    return last.it_value.tv_sec * SECOND + last.it_value.tv_nsec;
}

void rsinst_release_source(struct source *source, const struct event *event, int64_t left, int64_t passed)
{
    int64_t period = (int64_t)event->period;
    left -= event->kind == EVENT_REALTIME ? passed : 0;
    if (left <= 0) {
        source->owed += (unsigned)(1 - left / period);
        left = period + left % period;
    }
    set_timer(source, event, (uint64_t)left, NULL);
}

/* A page that describes the ring, and one of records. */
static size_t ring_size(void)
{
    return 2 * getauxval(AT_PAGESZ);
}

static long raise_signals(int file)
{
    struct f_owner_ex owner = {F_OWNER_TID, (int)SYSTEM(gettid)};
    long error = SYSTEM(fcntl, file, F_SETOWN_EX, &owner);
    error = error ? error : SYSTEM(fcntl, file, F_SETSIG, SAMPLE_SIGNAL);
    return error ? error : SYSTEM(fcntl, file, F_SETFL, O_ASYNC);
}

/* The mapping keeps the event alive. */
static long open_ring(struct source *source, struct perf_code code, struct perf_event_attr *attributes)
{
    attributes->sample_type = PERF_SAMPLE_READ;
    attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes->disabled = 1;
    /* A signal that is raised in the kernel could interrupt a call, or end the program that `exec` starts. */
    attributes->exclude_kernel = !rsinst_is_scheduler_event(code);
    int file = rsinst_open_perf_event(code, attributes, -1);
    if (file < 0)
        return file;
    struct perf_event_mmap_page *ring = rsinst_map(ring_size(), MAP_SHARED, file, 0);
    /* The signal for a context switch would wake the thread, and so cause the next. */
    long error = !ring ? -ENOMEM : rsinst_is_scheduler_event(code) ? 0 : raise_signals(file);
    error = error ? error : SYSTEM(ioctl, file, PERF_EVENT_IOC_ENABLE, 0);
    SYSTEM(close, file);
    if (!error)
        source->ring = ring;
    else if (ring)
        SYSTEM(munmap, ring, ring_size());
    return error;
}

static long start_perf_event(struct source *source, const struct event *event, struct perf_code code)
{
    struct perf_event_attr attributes = {.sample_period = event->period};
    if (event->frequency)
        attributes = (struct perf_event_attr){.sample_freq = event->frequency, .freq = 1};
    /* A signal makes the kernel give up a page fault that has to wait, and the second attempt must not raise one. */
    if (code.type == PERF_TYPE_SOFTWARE && code.config == PERF_COUNT_SW_PAGE_FAULTS && event->period == 1)
        attributes.sample_period = 2;
    long error = open_ring(source, code, &attributes);
    if (error)
        return error;
    if (rsinst_is_scheduler_event(code))
        NOTE_ONCE("context switches and migrations are booked where the thread's next sample found it");
    /* The timer's samples find the time in the kernel. */
    return event->is_time && may_use_timers() ? start_timer(source, event) : 0;
}

/* The kernel looks at timers of processor time once in a tick. */
static uint64_t tick_length(void)
{
    struct timespec tick = {0};
    SYSTEM(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

static long start(struct source *source, const struct event *event)
{
    if (event->kind == EVENT_PERF)
        return start_perf_event(source, event, event->code);
    if (!may_use_timers())
        return start_perf_event(source, event, task_clock);
    /* A slow tick does not justify the cost of perf at the default rate. */
    if (event->kind == EVENT_CPUTIME && event->period < SECOND / 200 && event->period < tick_length()) {
        long error = start_perf_event(source, event, task_clock);
        if (source->ring)
            return error;
        NOTE_ONCE("perf is not available, so CPUTIME took no more than one sample in a kernel tick; the times are "
                  "still right");
    }
    return start_timer(source, event);
}

long rsinst_open_source(struct source *source, const struct event *event)
{
    *source = (struct source){.time_left = source->time_left};
    return start(source, event);
}

void rsinst_close_source(struct source *source)
{
    struct itimerspec last = {0};
    if (source->has_timer) {
        SYSTEM(timer_gettime, source->timer, &last);
        SYSTEM(timer_delete, source->timer);
    }
    source->time_left = (uint64_t)(last.it_value.tv_sec * SECOND + last.it_value.tv_nsec);
    if (source->ring)
        SYSTEM(munmap, source->ring, ring_size());
    source->has_timer = false;
    source->ring = NULL;
}

static uint64_t word_in(const struct perf_event_mmap_page *ring, uint64_t position)
{
    return *(const uint64_t *)((const char *)ring + ring->data_offset + position % ring->data_size);
}

/* Events that take turns on the processor's counters are scaled to the whole time. */
static uint64_t scaled(struct reading reading)
{
    if (reading.time_running == 0 || reading.time_running >= reading.time_enabled)
        return reading.count;
    return (uint64_t)((double)reading.count * (double)reading.time_enabled / (double)reading.time_running);
}

static unsigned drain(struct source *source, uint64_t *lost)
{
    struct perf_event_mmap_page *ring = source->ring;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    unsigned samples = 0;
    for (uint64_t at = ring->data_tail; at < head;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = {word_in(ring, at)};
        if (first.header.type == PERF_RECORD_SAMPLE) {
            uint64_t count =
                scaled((struct reading){word_in(ring, at + 8), word_in(ring, at + 16), word_in(ring, at + 24)});
            source->count = count > source->count ? count : source->count;
            samples++;
        } else if (first.header.type == PERF_RECORD_LOST) {
            *lost += word_in(ring, at + 16);
        }
        at = first.header.size ? at + first.header.size : head;
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    return samples;
}

/* On a crowded machine, a thread may give up its processor before every tick. Once that is seen, perf samples the
 * program's code, and the timer only what perf has let pass in the kernel. */
static bool is_processor_timer_due(struct source *source, const struct event *event)
{
    enum { MISSED_PERIODS = 3 };
    uint64_t passed = rsinst_read_source(source, event) - source->booked;
    if (source->ring)
        return passed > 2 * event->period;
    if (!source->has_sought_help && passed > MISSED_PERIODS * event->period &&
        passed > MISSED_PERIODS * tick_length()) {
        source->has_sought_help = true;
        open_ring(source, task_clock, &(struct perf_event_attr){.sample_period = event->period});
    }
    return true;
}

unsigned rsinst_due_samples(struct source *source, const struct event *event, const siginfo_t *signal, uint64_t *lost)
{
    unsigned samples = source->owed + (source->ring ? drain(source, lost) : 0);
    source->owed = 0;
    if (samples || !source->has_timer || signal->si_code != SI_TIMER || signal->si_value.sival_ptr != event)
        return samples;
    /* A thread that waits or has no processor stays where it is, so each period that has passed found it there. */
    return event->kind == EVENT_REALTIME ? 1 + (unsigned)signal->si_overrun : is_processor_timer_due(source, event);
}

uint64_t rsinst_read_source(const struct source *source, const struct event *event)
{
    return event->is_time ? (uint64_t)rsinst_nanoseconds(clock_of(event)) : source->count;
}

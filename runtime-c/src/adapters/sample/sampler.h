/* The sampler (docs/sampling.md). Each thread has a source for each event, and all sources raise one signal. */
#ifndef RSINST_SAMPLER_H
#define RSINST_SAMPLER_H

#include <signal.h>

#include "adapters/interpose/interpose.h"
#include "rsinst_perf_event.h"

#define EXPORTED __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

/* Hardly any program uses it, debuggers pass it on, and it does nothing by default: so one that is still on its way
 * cannot end the program that `exec` starts. */
#define SAMPLE_SIGNAL SIGURG

/* One more than may be asked for, since CPUTIME may have to be added. */
enum { MOST_EVENTS = 9 };

enum event_kind { EVENT_CPUTIME, EVENT_REALTIME, EVENT_PERF };

struct event {
    char name[LONGEST_EVENT + 1];
    enum event_kind kind;
    struct perf_code code;
    uint64_t period;    /* in events, or nanoseconds; 0 with a frequency */
    uint64_t frequency; /* of a perf event that is no clock */
    bool is_time;
    rsinst_site metric;
    rsinst_site rest_metric; /* for amounts that stand for no sample */
};

struct settings {
    struct event events[MOST_EVENTS];
    unsigned count;
    bool is_delayed;
    bool is_serial_only;
};

extern struct settings rsinst_sampling;

/* Reads the variables. Warns of what it cannot use. */
void rsinst_read_events(void);

/* An event on one thread. It holds no descriptor, since the program may close it or count on its number. */
struct source {
    int timer;
    bool has_timer;
    bool has_sought_help; /* of perf, for a timer that misses ticks */
    struct perf_event_mmap_page *ring;
    uint64_t count;  /* the latest in the ring */
    uint64_t booked; /* the reading up to which the amounts have been given to call paths */
    struct rsinst_node *last_node;
};

void rsinst_open_source(struct source *source, const struct event *event);
void rsinst_close_source(struct source *source);

/* How many samples the source has asked for with this signal, or since the last. Adds to `lost`. */
unsigned rsinst_due_samples(struct source *source, const struct event *event, const siginfo_t *signal, uint64_t *lost);

/* Nanoseconds or events so far. */
uint64_t rsinst_read_source(const struct source *source, const struct event *event);

/* Whether a source raised this signal. */
bool rsinst_is_sample(const siginfo_t *signal);

/* Starts the sampler if nothing has yet. Returns whether the calling process is sampled. */
bool rsinst_sampler_start(void);

/* Starts to sample the calling thread, until it ends. */
void rsinst_sample_thread(uint64_t start_routine);

/* The handler's work. `callee` is a function that the interrupted code has just returned from, or 0. */
void rsinst_take_samples(const siginfo_t *signal, const ucontext_t *context, uint64_t callee);

/* What the program believes of the signal on this thread, and the call during which it was held back. */
struct signal_view {
    bool is_blocked;
    uint64_t held_for;
};

extern __thread struct signal_view rsinst_signal_view;

/* Installs the handler. Until then, the program's calls are passed on unchanged. */
void rsinst_take_signal(void);
bool rsinst_has_signal(void);
bool rsinst_program_handles_signal(void);

/* Changes the thread's real mask. Returns whether the signal was blocked. */
bool rsinst_block_signal(bool is_blocked);

#pragma GCC visibility pop

#endif

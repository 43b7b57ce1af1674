/* The sampler (docs/sampling.md). Each thread has a source for each event, and all sources raise one signal.
 *
 * Every copy of the runtime can start to sample a thread, so the state is shared. One copy at a time lends the code
 * that handles the signal. */
#ifndef RSINST_SAMPLER_H
#define RSINST_SAMPLER_H

#include <pthread.h>
#include <signal.h>

#include "rsinst_adapter.h"
#include "rsinst_loan.h"
#include "rsinst_perf_event.h"
#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

/* The C library keeps this signal for itself, to change the ids of all threads. So its functions let no program block
 * it, wait for it or handle it, and its own handler ignores what a timer sends. */
enum { SAMPLE_SIGNAL = 33 };
#define SAMPLE_SIGNAL_BIT (UINT64_C(1) << (SAMPLE_SIGNAL - 1))

enum { MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000 };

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

/* What the times of samples add up to (spec/profile-format.md). */
enum time_kind { TIME_WALL, TIME_PROCESSOR, TIME_REAL };

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* The kernel's form of `struct sigaction`. */
struct action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

struct sampling {
    struct event events[MOST_EVENTS];
    unsigned count; /* 0 if nothing is sampled */
    unsigned time_event;
    enum time_kind time_kind;
    rsinst_site off_metric;
    bool has_started;
    bool is_preloaded; /* stand-ins keep timers from interrupting the program's calls */
    bool is_asked_for; /* by the launcher or by RSINST_EVENTS; otherwise samples only serve the probes */
    bool is_serial_only;
    bool are_timers_safe;
    bool has_stack_handler; /* the program has one with SA_ONSTACK, which may come to run on our stack */

    /* Odd while samples are recorded. What passed in an earlier epoch is not booked. */
    unsigned epoch;
    uint32_t generation; /* of the image that says how it is sampled */
    int64_t start;
    int64_t time_outside; /* of all regions */
    int64_t next_retry;
    unsigned home_node; /* the NUMA node of the initial thread's first sample, counted from 1 */

    /* The rest changes under the lock. */
    int pid; /* 0 unless the process is sampled */
    pthread_key_t key;
    pthread_key_t end_key; /* its destructor is the lender's; without a lender, it is `key` */
    struct lender *lenders;
    struct sampler *unused;
    struct relay signal_relay;
    struct relay end_relay;
    struct action own_action;
    struct action library_action;
};

/* Null until this copy has started, and where nothing is sampled. */
extern struct sampling *rsinst_sampling;

/* An event on one thread. It holds no descriptor, since the program may close it or count on its number. */
struct source {
    int timer;
    uint64_t time_left; /* of the period that an ended thread had begun, or 0; it stays until the source closes */
    bool has_timer;
    bool has_sought_help; /* of perf, for a timer that misses ticks */
    unsigned owed;        /* the samples that fell into a wait */
    struct perf_event_mmap_page *ring;
    uint64_t count;  /* the latest in the ring */
    uint64_t booked; /* the reading up to which the amounts have been given to call paths */
    struct rsinst_node *first_node;
    struct rsinst_node *last_node;
};

/* What the kernel has counted for a thread. Times are in nanoseconds. */
struct usage {
    int64_t wall;
    int64_t processor;
    /* These two advance by a whole tick, if it finds the thread there. */
    int64_t in_user_mode;
    int64_t in_kernel;
    long waits; /* how often it has given up its processor of its own accord */
    long faults;
};

/* A sampled thread. The stack for the kernel's signal frames, and that for the handler's work, lie below it. */
struct sampler {
    _Alignas(16) struct sampler *next_unused;
    bool is_running;
    bool is_main;
    bool is_ending;  /* its thread has come to the destructors of its keys */
    bool is_service; /* a library has made the thread for its own purposes */
    unsigned epoch;
    void *routine;
    void *argument;
    stack_t own_stack;
    stack_t shown_stack; /* what the program takes for its alternate stack while that is ours */
    bool hides_stack;    /* the program's handlers are to run on that one */
    int64_t spent_until; /* the processor time that pays for the walks so far */
    struct usage usage;  /* as far as it is booked */
    int64_t unplaced_in_kernel;
    /* The call that has just returned from a wait, and its ticks. */
    uint64_t waited_in;
    uint64_t waited_for;
    struct source sources[MOST_EVENTS];
};

enum { SIGNAL_STACK = 192 * 1024, SAMPLER_MAPPING = 256 * 1024 };

/* That of the calling thread, or null. An ending thread's keys are emptied in turn, and the program's destructors may
 * run between ours. */
static inline struct sampler *rsinst_own_sampler(void)
{
    const struct sampling *sampling = rsinst_sampling;
    struct sampler *sampler = sampling ? pthread_getspecific(sampling->key) : NULL;
    return sampler || !sampling ? sampler : pthread_getspecific(sampling->end_key);
}

/* event_list.c */

/* Reads the variables. Warns of what it cannot use. */
void rsinst_read_events(struct sampling *sampling);

/* Notes how the process is sampled, unless its image says so. */
void rsinst_describe_sampling(struct sampling *sampling);

/* sources.c */

/* Whether timers of processor time raise their signal only as a thread leaves the kernel. */
bool rsinst_are_timers_safe(void);

/* Returns 0 or the negated error number. */
long rsinst_open_source(struct source *source, const struct event *event);
void rsinst_close_source(struct source *source);

/* Stops a timer that could interrupt a call. Returns the nanoseconds that it had left, or -1 for any other source. */
int64_t rsinst_hold_source(const struct source *source, const struct event *event);
void rsinst_release_source(struct source *source, const struct event *event, int64_t left, int64_t passed);

/* How many samples the source has asked for with this signal, or since the last. Adds to `lost`. */
unsigned rsinst_due_samples(struct source *source, const struct event *event, const siginfo_t *signal, uint64_t *lost);

/* Nanoseconds or events so far. */
uint64_t rsinst_read_source(const struct source *source, const struct event *event);

/* signal.c */

/* Makes this copy's handler the signal's. Returns false if another tool has it. The caller holds the lock. */
bool rsinst_take_signal(void);

/* Leaves the signal to the C library. The caller holds the lock. */
void rsinst_leave_signal(void);

/* Returns once no thread is in this copy's handler, or can get there. */
void rsinst_end_signal_loan(void);

/* Takes the signal back from the C library, which sets its handler when it first makes a thread. */
void rsinst_secure_signal(void);

/* Changes the thread's mask. Returns whether the signal was blocked. */
bool rsinst_block_signal(bool is_blocked);

/* Runs the handler now. */
void rsinst_raise_signal(void);

/* signal_stack.c */

stack_t rsinst_own_signal_stack(struct sampler *sampler);
bool rsinst_is_signal_stack(const struct sampler *sampler, const stack_t *stack);

/* Whether the calling thread's samples arrive on our alternate stack. A destructor may free one of the program's. */
bool rsinst_has_own_signal_stack(const struct sampler *sampler);

/* Gives the calling thread our alternate stack, unless it has one that no stand-in has seen set and that is safe to
 * use; and takes ours away. */
void rsinst_set_signal_stack(struct sampler *sampler, bool is_seen_set);
void rsinst_unset_signal_stack(struct sampler *sampler);

/* What to give the kernel for a handler that is to run on the program's alternate stack, and the reverse. */
signal_handler *rsinst_handler_stand_in(signal_handler *handler);
signal_handler *rsinst_handler_behind(signal_handler *handler);

/* usage.c */

struct thread;

struct usage rsinst_read_usage(void);

/* Books the time in the kernel and off the processor up to `now`, for a sample. `node` and `context` may be null. */
void rsinst_book_usage(struct sampler *sampler, struct thread *thread, struct rsinst_node *node, struct usage now,
                       const ucontext_t *context);

/* Books the wait that has just ended. */
void rsinst_book_wait(struct sampler *sampler, struct thread *thread, struct rsinst_node *node, struct usage now);

/* moves.c */

/* Notes where a sample finds the thread, which has run and been pre-empted for so many nanoseconds since the last. */
void rsinst_book_move(const struct sampler *sampler, struct thread *thread, int64_t used, int64_t displaced);

/* booking.c. The signal is blocked during each. */

/* The handler's work. */
void rsinst_take_samples(struct sampler *sampler, const siginfo_t *signal, const ucontext_t *context);

/* Books the time since the last sample: beside a sample, or else on the function that the thread began in. */
void rsinst_book_rest(struct sampler *sampler);

void rsinst_forget_amounts(struct sampler *sampler);

/* threads.c */

/* The sampler for a thread that the calling one is about to make, or null; and what follows. `unused` is that sampler
 * if no thread came of it. */
struct sampler *rsinst_before_new_thread(void *routine, void *argument);
void rsinst_after_new_thread(struct sampler *unused);

/* Samples the calling thread until it ends. Returns 0, or why times cannot be sampled. */
long rsinst_run_sampler(struct sampler *sampler);

/* The same, with a new sampler, unless the thread has one. */
long rsinst_sample_this_thread(void);

void rsinst_stop_sampler(struct sampler *sampler);

/* Stops the calling thread's sampler, and keeps it for another. */
void rsinst_end_sampler(struct sampler *sampler);

/* The destructor of `end_key`, and the handler for a forked child. */
void rsinst_end_sampled_thread(void *value);
void rsinst_sample_forked_child(void);

/* copies.c */

/* Starts the sampler in this copy if nothing has yet. Returns whether the process is sampled. */
bool rsinst_sampler_start(void);

/* At exit or dlclose. */
void rsinst_sampler_finish(void);

#pragma GCC visibility pop

#endif

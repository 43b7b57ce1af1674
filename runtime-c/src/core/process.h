/* The state of the measurement. Each executable and shared library carries a copy of the runtime's code, and all the
 * copies in a process share this state. So it holds no pointer to code or static data, which dlclose may take away. */
#ifndef RSINST_PROCESS_H
#define RSINST_PROCESS_H

#include <limits.h>
#include <pthread.h>

#include "core/clock.h"
#include "core/format.h"
#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* Copies share their state only if this agrees. Raise it when an older copy would misread a shared structure. */
#define STATE_VERSION "3"

enum phase {
    PHASE_OFF,
    PHASE_MEASURING,
    PHASE_FORKED, /* a child that gets an image once it has something to record */
};

enum adaptation { ADAPT_AUTO, ADAPT_COUNT, ADAPT_OFF };
enum storage { STORAGE_AUTO, STORAGE_DIRECT, STORAGE_NODE };

/* Room for records or other objects, handed out front to back. */
struct span {
    char *next;
    char *end;
    uint32_t next_id; /* within the image */
};

/* Where this process's image and its run are kept. */
struct place {
    char run_folder[PATH_MAX];
    char node_folder[256]; /* empty unless the image is mapped on the node */
    char image_name[160];
    int32_t rank;
    int32_t size;
    uint32_t image_number; /* the first that may be free */
    bool is_child;
    bool is_below_reaper; /* orphans go to a process of the program's own */
};

/* A spike, 10 microseconds, is far longer than the visits that are sampled. */
enum { SPIKES_IN_LONG_VISIT = 20 };

/* Thresholds of adaptation, in ticks. */
struct limits {
    uint64_t stop_below;
    uint64_t sample_below;
    uint64_t keep_above;
    uint64_t long_visit;
    uint64_t clock_share; /* what an empty timed visit measures */
};

struct thread;

struct trace {
    bool is_wanted;
    bool has_ended;
    uint64_t limit; /* of the file, in bytes */
    uint64_t size;
    uint64_t buffered; /* bytes in the buffers that have replaced smaller ones */
    /* True, but false in a child until it has its own image, because no kind of fork copies this page. */
    bool *is_own;
};

struct process { // NOLINT(clang-analyzer-optin.performance.Padding): what is written has its own cache lines
    enum phase phase;
    enum adaptation adaptation;
    enum storage storage;
    struct clock clock;
    struct limits limits;
    struct region_table *regions;
    pthread_key_t thread_key;
    uint32_t generation; /* of the image; a forked child starts another */
    struct trace trace;
    struct counter_choice *counters; /* null unless some are read at boundaries */

    /* The rest changes under the lock. */
    _Alignas(64) pthread_t lock_owner;
    unsigned copies;
    unsigned threads;
    bool has_warned;
    bool is_paused;
    bool *family_has_warned; /* shared with forked children */
    int pid;
    int keeper;
    struct span memory;
    struct shared *shared;
    struct region_pool *pool;
    struct region *builds;
    struct filter *filter;
    struct rsinst_node *forked_in;
    /* Told of each new node, by a copy that walks stacks and takes this back when it is unloaded. */
    void (*note_entry)(struct thread *thread, struct rsinst_node *node);

    struct image_header *header;
    void *held_page; /* no child inherits it */
    uint64_t file_size;
    struct span unused_blocks;
    struct span records;
    struct place place;
};

/* Null until this copy has found or made the state. */
extern struct process *rsinst_process;

/* Connects this copy, with the `build` records of its module. */
void rsinst_attach(void);

/* Disconnects it at exit or dlclose. The last copy ends the measurement. */
void rsinst_detach(void);

/* The `build` records of the module that holds this copy. */
const char *rsinst_module_builds(size_t *size);

struct floating_point {
    uint32_t control;
    uint32_t status;
};

/* Arithmetic between these two raises none of the program's flags or traps. */
struct floating_point rsinst_set_floating_point_aside(void);
void rsinst_restore_floating_point(struct floating_point program);

/* A slow path runs between these two, with asynchronous signals blocked and the program's floating-point flags and
 * traps set aside, and holds the process's lock if it asks to.
 * They nest. Probes that run meanwhile, from a fault's handler or a replaced libc function, record nothing new. */
struct guard {
    uint64_t signals;
    struct floating_point floating_point;
    bool has_locked;
};

struct guard rsinst_guard(void);
struct guard rsinst_guard_and_lock(void);
void rsinst_unguard(struct guard guard);
bool rsinst_is_guarded(void);

/* Whether a slow path may add a record. A child that ran no fork handlers may not, because it still writes to its
 * parent's image; its visit is counted as dropped. */
bool rsinst_may_add(void);

/* What a negated error number means. */
const char *rsinst_error_text(long error);

/* Reading comes before there is an image; checking warns of values that mean nothing. */
void rsinst_read_settings(struct process *process);
void rsinst_check_settings(void);
void rsinst_check_trace_limit(void);
bool rsinst_wants_trace(bool by_default);

/* Notes what the process is: its command line, host and settings. */
void rsinst_describe_process(void);

/* Notes the processors that the calling thread may run on. */
void rsinst_describe_thread(uint32_t thread_id);

#pragma GCC visibility pop

#endif

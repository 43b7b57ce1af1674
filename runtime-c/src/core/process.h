/* The state of the measurement. Each executable and shared library carries a copy of the runtime's code, and all the
 * copies in a process share this state. So it holds no pointer to code or static data, which dlclose may take away. */
#ifndef RSINST_CORE_PROCESS_H
#define RSINST_CORE_PROCESS_H

#include <limits.h>
#include <pthread.h>

#include "core/clock.h"
#include "core/format.h"
#include "rsinst_thread.h"

#pragma GCC visibility push(hidden)

/* Where this process's image and its run are kept. */
struct place {
    char run_folder[PATH_MAX];
    char node_folder[256]; /* empty unless the image is mapped on the node */
    char image_name[160];
    int32_t rank;
    int32_t size;
    uint32_t image_number; /* the first that may be free */
    int requesting_pid;    /* the process that has last asked for a binary to be kept */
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
    enum adapt_setting adaptation;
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

/* The `build` records of the module that holds this copy. */
const char *rsinst_module_builds(size_t *size);

/* What a negated error number means. */
const char *rsinst_error_text(long error);

/* Warns of the settings whose values mean nothing. */
void rsinst_check_settings(void);
void rsinst_check_trace_limit(void);

/* Notes what the process is: its command line, host and settings. */
void rsinst_describe_process(void);

/* Notes the processors that the calling thread may run on. */
void rsinst_describe_thread(uint32_t thread_id);

/* Have this copy told when a thread ends, and no longer. */
void rsinst_threads_attach(void);
void rsinst_threads_detach(void);

/* In a forked child: opens, without visits, the path that leads to a node of the parent. */
void rsinst_reopen_path(struct thread *thread, const struct rsinst_node *last);

/* Arithmetic between these two raises none of the program's flags or traps. */
struct floating_point rsinst_set_floating_point_aside(void);
void rsinst_restore_floating_point(struct floating_point program);

#pragma GCC visibility pop

#endif

/* The state of the measurement. Each executable and shared library carries a copy of the runtime's code, and all the
 * copies in a process share this state. So it holds no pointer to code or static data, which dlclose may take away. */
#ifndef RSINST_CORE_PROCESS_H
#define RSINST_CORE_PROCESS_H

#include <limits.h>
#include <pthread.h>

#include "core/clock.h"
#include "core/format.h"
#include "rsinst_loan.h"
#include "rsinst_thread.h"

#pragma GCC visibility push(hidden)

#if __has_include("fingerprint.h")
#include "fingerprint.h" /* the build makes it from the sources, so copies of other versions measure apart */
#else
#define FINGERPRINT "0"
#endif

enum { LONGEST_NODE_PARENT = 200, MEMBER_NAME_SIZE = 48, MOST_SEGMENTS = 160, THREAD_LISTS = 64 };

/* Where this process's image and its run are kept. */
struct place {
    int32_t rank;
    int32_t size;
    uint32_t image_number; /* the first that may be free */
    bool is_child;
    bool is_child_of_shell;
    bool is_on_node; /* the image is in the node's folder, not in the run's */
    enum storage_setting storage;
    /* Whether calls in the run's folder may hang, or have. */
    enum { REACH_UNKNOWN, REACH_LOCAL, REACH_FAR, REACH_SILENT } reach;
    char image_name[160];
    char node_parent[LONGEST_NODE_PARENT];      /* empty if the node has no room for a folder */
    char node_folder[LONGEST_NODE_PARENT + 32]; /* empty without a roster */
    char run_folder[PATH_MAX];
};

/* The process's part in the roster of its node (node/roster.h). */
struct membership {
    struct roster *roster; /* or null */
    uint64_t inode;
    void *held_page; /* null unless it is a member */
    /* Open only while it joins. */
    int folder;
    int file;
};

/* A mapped part of the image. */
struct segment {
    char *start;
    size_t size;
};

/* Thresholds of adaptation, in ticks. */
struct limits {
    uint64_t tiny_below;
    uint64_t brief_below;
    uint64_t short_below;
    uint64_t long_visit;
    uint64_t clock_share; /* what an empty timed visit measures */
};

struct trace {
    bool is_wanted;
    bool has_ended;
    uint64_t limit; /* of the file, in bytes */
    uint64_t size;
    uint64_t buffered; /* bytes in the buffers that have replaced smaller ones */
};

struct process { // NOLINT(clang-analyzer-optin.performance.Padding): what is written has its own cache lines
    enum phase phase;
    enum adapt_setting adaptation;
    bool may_stop_regions;
    struct clock clock;
    struct limits limits;
    struct region_table *regions;
    pthread_key_t thread_key;
    uint32_t generation; /* of the image; a forked child starts another */
    bool *is_own;        /* true, but zeroed by any kind of fork; null unless the process has been measured */
    struct trace trace;
    struct counter_choice *counters; /* null unless some are read at boundaries */
    _Alignas(64) unsigned busy_devices;

    /* The rest changes under the lock. */
    _Alignas(64) pthread_t lock_owner;
    unsigned copies;
    unsigned threads;
    bool has_warned;
    bool is_paused;
    bool has_network_card; /* which may have been given memory that a fork would take from it */
    enum { EXIT_NOT_SEEN, EXIT_AWAITED, EXIT_REACHED } exit_stage;
    int pid;
    /* A few copies have a key that tells them when a thread ends, and are told of a fork in the parent. */
    struct end_key {
        struct relay relay;
        struct relay before_fork;
        struct relay after_fork;
        pthread_key_t key;
        bool is_taken;
    } end_keys[8];
    struct thread *thread_table[THREAD_LISTS];
    struct span memory;
    struct span unforked_memory;
    struct shared *shared;
    struct region *stopped; /* at some time */
    struct region *builds;
    struct filter *filter;
    struct host_record *host; /* or null */
    struct rsinst_node *forked_in;
    /* Told of each new node. It belongs to a copy that stays loaded. */
    void (*node_watcher)(struct thread *thread, struct rsinst_node *node);

    struct image_header *header;
    struct image_header *parents_header; /* in a forked child */
    uint64_t file_size;
    struct span unused_blocks;
    struct span records;
    struct membership membership;
    unsigned segment_count;
    struct place place;
    struct segment segments[MOST_SEGMENTS];
};

/* Null until this copy has found or made the state. */
extern struct process *rsinst_process;

/* Connects this copy, with the `build` records of its module. */
void rsinst_attach(void);

/* The `build` records of the module that holds this copy. */
const char *rsinst_module_builds(size_t *size);

/* Zeroed, and followed by the memory that rsinst_allocate gives out first. May be null. */
struct process *rsinst_allocate_state(void);

/* As rsinst_allocate, for small objects that any forked child finds zeroed. The caller holds the lock. */
void *rsinst_allocate_unforked(size_t size);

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

/* That of this copy, or null. */
struct end_key *rsinst_end_key(void);

/* Follows the detaching, without the lock. */
void rsinst_await_ending_threads(void);

/* In a forked child: opens, without visits, the path that leads to a node of the parent. */
void rsinst_reopen_path(struct thread *thread, const struct rsinst_node *last);

#pragma GCC visibility pop

#endif

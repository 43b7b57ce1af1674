/* The life of the measurement in this process, and the guard around slow paths. */
#ifndef RSINST_PROCESS_H
#define RSINST_PROCESS_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

enum phase {
    PHASE_OFF,
    PHASE_MEASURING,
    PHASE_FORKED, /* a child that gets an image once it has something to record */
};

enum phase rsinst_phase(void);

/* The number of the process's image. Records of an earlier one are those of a parent, and must not be written. */
uint32_t rsinst_generation(void);

/* False in a child of vfork. */
bool rsinst_is_own_process(void);

/* Has this copy's handler for a forked child end with `watch`. */
void rsinst_watch_forked_children(void (*watch)(void));

/* Whether the loader has been told to preload a library, by a slash and the start of its file's name. */
bool rsinst_is_preloaded(const char *start);
#define SAMPLE_MODULE "/librsinst-sample.so"

bool rsinst_is_under_valgrind(void);

/* Whether a measured process has forked or started this one. */
bool rsinst_is_child(void);

/* The seconds that some ticks make, and the tick at which the image began. The process is being measured. */
double rsinst_seconds(uint64_t ticks);
uint64_t rsinst_start_tick(void);

/* The ticks in 200 microseconds. */
uint64_t rsinst_long_visit(void);

/* Whether a call that an adapter has caught is the program's, and is to be recorded. It may come before any constructor
 * has run. */
bool rsinst_may_record(rsinst_site *site);

/* A word that adapters keep above 0 while a device may be working for the process; or null. Safe in signal handlers. */
unsigned *rsinst_busy_devices(void);

/* Makes the process a rank, whatever started it. */
void rsinst_set_rank(int rank, int size);

/* Keeps the measurement open, as one more copy of the runtime would, until a call of rsinst_detach. The caller holds
 * the lock. */
void rsinst_hold_open(void);

/* For a destructor of a copy that stays loaded: has `handler` called once all libraries have run theirs, and before the
 * measurement ends. Returns whether it will be. */
bool rsinst_after_destructors(void (*handler)(void *, int));

/* Disconnects this copy at exit or dlclose. The last copy ends the measurement. */
void rsinst_detach(void);

/* The process is about to end on purpose by exec or _exit, or has failed to. Safe in signal handlers. They wait for
 * nothing, since the other threads run on meanwhile. */
void rsinst_announce_end(bool is_leaving);
void rsinst_announce_exit(int status);

/* For a copy of the process that must leave no mark: nothing is recorded from here on. */
void rsinst_stop_measuring(void);

/* Where the run is, and the name of this process's image in the folder that the last of these opens. */
const char *rsinst_run_folder(void);
const char *rsinst_image_name(void);
int rsinst_open_image_folder(void);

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
    bool is_in_handler;
};

struct guard rsinst_guard(void);
struct guard rsinst_guard_and_lock(void);
void rsinst_unguard(struct guard guard);
bool rsinst_is_guarded(void);

/* Whether a slow path may add a record. */
bool rsinst_may_add(void);

#pragma GCC visibility pop

#endif

/* What the modules that stand in for functions of the C library have in common. */
#ifndef RSINST_INTERPOSE_H
#define RSINST_INTERPOSE_H

#include <pthread.h>

#include "rsinst_call_tree.h"

/* Above zero while this thread does the runtime's own work. It is exported, so that all modules have the same one. */
extern __thread unsigned rsinst_own_work __attribute__((visibility("default")));

#pragma GCC visibility push(hidden)

/* The definition that the program would have called without the module. */
struct next {
    void *function;
    const char *name;
    const char *version; /* null for the default */
    bool is_looked_up;
};

/* Begins the definition of what the program calls as `symbol`. The C name differs, because the library's headers
 * redirect and inline some of these, and declare others only in some versions. */
#define STAND_IN(type, symbol, parameters) STAND_IN_FOR_VERSION(type, symbol, NULL, #symbol, parameters)

#define STAND_IN_FOR_VERSION(type, symbol, version_name, label, parameters)                                            \
    static struct next next_##symbol                                                                                   \
        __attribute__((used, section("rsinst_entries"), aligned(8))) = {.name = #symbol, .version = (version_name)};   \
    __attribute__((visibility("default"))) type own_##symbol parameters __asm__(label);                                \
    type own_##symbol parameters

/* The same for a link with the program, whose own definition goes first. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a type
#define WEAK_STAND_IN(type, symbol, parameters) STAND_IN(__attribute__((weak)) type, symbol, parameters)

/* The next definition of a function that has a stand-in; null if the C library is too old to have it. */
#define NEXT(symbol) ((__typeof__(&own_##symbol))rsinst_next(&next_##symbol))

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments come with their own
#define CALL_NEXT(symbol, arguments) NEXT(symbol) arguments

/* Looks up all of this module's. Doing that later could take away an error that dlerror has yet to give. */
void rsinst_look_up_all(void);
void rsinst_look_up(struct next *next);

static inline void *rsinst_next(struct next *next)
{
    if (UNLIKELY(!__atomic_load_n(&next->is_looked_up, __ATOMIC_ACQUIRE)))
        rsinst_look_up(next);
    return next->function;
}

/* Whether any stand-in of this module forwards to something other than the C library. */
bool rsinst_has_foreign_next(void);

/* The addresses that an executable or library takes up. */
struct extent {
    uintptr_t start;
    uintptr_t size;
};

/* Empty if the address lies in none. */
struct extent rsinst_extent_around(uintptr_t address);

static inline bool rsinst_is_within(struct extent extent, const void *address)
{
    return (uintptr_t)address - extent.start < extent.size;
}

/* The MPI call that this thread is in, or null. Its time stays its own, whatever it calls. */
static inline struct rsinst_node *rsinst_open_mpi_call(void)
{
    struct rsinst_node *node = rsinst_current();
    return node && node->role == NODE_MPI ? node : NULL;
}

/* A timed call that may never return: a signal handler can jump out of it, and a thread can be cancelled in it. */
struct visit {
    struct rsinst_node *node;
    struct rsinst_node *outer_node;
    const struct visit *outer;
};

/* Opens a region below the caller's stack frames. `visit` must lie on the stack. */
void rsinst_begin_visit(struct visit *visit, rsinst_site *site);
void rsinst_end_visit(const struct visit *visit);

/* Keeps the measurement open until the destructors of all libraries have run, and then calls `last` if it is not null.
 * Those of a preloaded module come before most. */
void rsinst_outlast_destructors(void (*last)(void));

void rsinst_call_in_forked_child(void (*handler)(void));

/* Zeroed memory that is zero again in any forked child, if the kernel can do that; or null. */
void *rsinst_map_unforked(size_t size);

#pragma GCC visibility pop

#endif

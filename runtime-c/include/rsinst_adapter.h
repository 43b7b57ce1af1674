/* What the core offers to adapters. Nothing here changes errno, ends the program or takes a lock on a repeated event.
 */
#ifndef RSINST_ADAPTER_H
#define RSINST_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rsinst_settings.h"

/* In the symbol table, this name stands before the runtime's static functions, and tells them from the program's. */
__asm__(".file \"rsinst runtime\"");

#pragma GCC visibility push(hidden)

/* A static variable that starts as a record (spec/probes.md) and that the core redirects on first use. */
typedef const char *rsinst_site;

/* A record without a place in the source. The parts must already be escaped: a blank is "%20". */
#define RSINST_RECORD(kind, role, short_name, name) "@rsinst1|" kind "|" role "|" short_name "|" name "||0|0|;"

/* One call path on one thread. */
struct rsinst_node;

/* Opens a region. Returns null if the visit is not recorded. */
struct rsinst_node *link_with_rsinst_enter(rsinst_site *site);

/* Closes a region, and whatever was left open inside it. */
void link_with_rsinst_exit(struct rsinst_node *node);

/* As link_with_rsinst_enter, but returns null when the innermost open region is an MPI call. So a call counts once
 * however many bindings, interposers and copies of the runtime it passes through. */
struct rsinst_node *rsinst_enter_mpi(rsinst_site *site);

/* The innermost open region of this thread, or null. */
struct rsinst_node *rsinst_current(void);

/* Add one value of a metric to a node of this thread; with a null node, to the thread as a whole. */
void rsinst_add_uint64(struct rsinst_node *node, rsinst_site *metric, uint64_t value);
void rsinst_add_int64(struct rsinst_node *node, rsinst_site *metric, int64_t value);
void rsinst_add_double(struct rsinst_node *node, rsinst_site *metric, double value);

/* The next five are only for an open node whose record is of kind `mpi`. The first says to which address in the program
 * the visit will return, and the others count for that call site as well. */
void rsinst_note_caller(struct rsinst_node *call, const void *caller);
void rsinst_add_size(struct rsinst_node *call, uint64_t bytes);

/* As rsinst_add_uint64, but faster. */
void rsinst_add_bytes_out(struct rsinst_node *call, rsinst_site *metric, uint64_t bytes, bool is_message);
void rsinst_add_bytes_in(struct rsinst_node *call, rsinst_site *metric, uint64_t bytes, bool is_message);

/* Counts one message from this thread to a rank of MPI_COMM_WORLD, or to -1 for a process outside it. */
void rsinst_add_message(struct rsinst_node *call, int rank, uint64_t bytes);

/* A ledger takes figures that become known after a visit has ended, such as a kernel's time on a device. They count for
 * the thread that opened the ledger. Any thread may write to it, but only one at a time. May return null. */
struct rsinst_ledger *rsinst_open_ledger(void);

/* Counts an untimed visit of a region below a node of that thread, or at the top if `parent` is null. May return null.
 */
struct rsinst_node *rsinst_ledger_visit(struct rsinst_ledger *ledger, struct rsinst_node *parent, rsinst_site *site);
void rsinst_ledger_add_uint64(struct rsinst_ledger *ledger, struct rsinst_node *node, rsinst_site *metric,
                              uint64_t value);
void rsinst_ledger_add_double(struct rsinst_ledger *ledger, struct rsinst_node *node, rsinst_site *metric,
                              double value);

/* Record the start and the end of MPI in this process. */
void rsinst_mpi_started(int rank, int size);
void rsinst_mpi_finalized(void);

/* Stores a note about the process (spec/profile-format.md). */
void rsinst_note(const char *key, const char *value);

/* WARN(strings...) prints the one warning of a run on this node, and notes all in the image. */
void rsinst_warn_all(const char *const *strings);
#define WARN(...) rsinst_warn_all((const char *const[]){__VA_ARGS__, NULL})

/* The value of an environment variable, or else its preset; null if it is unset or empty. */
const char *rsinst_variable(const char *name);

/* Whether this process is measured. Starts the measurement if nothing else has yet. */
bool rsinst_measuring(void);

/* Zeroed memory, aligned to 64 bytes, that is never freed and that the program's allocator does not see; or null. */
void *rsinst_allocate(size_t size);

/* Zeroed memory that all copies of the runtime in the process get for this name, or null. */
void *rsinst_shared(const char *name, size_t size);

/* A site for a region whose name is known only at run time, or null. The texts are not yet escaped, and are copied.
 * Equal arguments give the same region. */
rsinst_site rsinst_define(const char *kind, const char *role, const char *short_name, const char *name,
                          const char *file, unsigned line);

/* The same for a name of any length, which rsinst_define would cut. Not for signal handlers. */
rsinst_site rsinst_define_whole(const char *kind, const char *role, const char *name);

#pragma GCC visibility pop

#endif

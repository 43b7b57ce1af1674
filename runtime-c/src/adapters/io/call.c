/* Books a call to its call path and to its file, once. */
#include <limits.h>

#include "io.h"
#include "rsinst_text.h"

static rsinst_site byte_metrics[] = {
    [OPERATION_READ] = RSINST_RECORD("metric", "uint64", "io_bytes_read", "bytes"),
    [OPERATION_WRITE] = RSINST_RECORD("metric", "uint64", "io_bytes_written", "bytes"),
};

static __thread struct pending pending;

/* The C library does not call itself through the stand-ins, but another tool between it and this module may. */
static bool has_foreign_layer;

/* Without such a layer, a call inside a call comes from a signal handler, and counts. */
static bool is_part_of_pending(const struct call *call, int descriptor)
{
    return has_foreign_layer && (uintptr_t)pending.call > (uintptr_t)call && pending.descriptor == descriptor;
}

static void begin(struct call *call, rsinst_site *site, int descriptor, uint16_t interface,
                  struct file *(*find_file)(int))
{
    call->is_recorded = !is_part_of_pending(call, descriptor) && rsinst_may_record(site);
    if (!call->is_recorded)
        return;
    call->interface = interface;
    call->file = find_file(descriptor);
    call->outer = (uintptr_t)pending.call > (uintptr_t)call ? pending : (struct pending){0};
    pending = (struct pending){call, descriptor};
    call->mpi_call = rsinst_open_mpi_call();
    if (!call->mpi_call)
        rsinst_begin_visit(&call->visit, site);
    call->start = rsinst_now();
}

/* Returns the ticks that the call took. */
static uint64_t stop(struct call *call)
{
    uint64_t ticks = rsinst_ticks_between(call->start, rsinst_now());
    pending = call->outer;
    if (!call->mpi_call)
        rsinst_end_visit(&call->visit);
    return ticks;
}

static bool is_in_mpi_io(const struct call *call)
{
    return call->mpi_call && rsinst_after(rsinst_region_of(call->mpi_call)->text, "@rsinst1|mpi|file%20io");
}

/* Returns the file's record, or null. */
static struct file_record *book_to_file(const struct call *call, struct file *file, enum operation operation,
                                        uint64_t bytes, uint64_t ticks)
{
    struct file_record *record = rsinst_file_record(file);
    if (!record)
        return NULL;
    uint16_t interface = is_in_mpi_io(call) ? FILE_BY_MPI : call->interface;
    if (!(__atomic_load_n(&record->head.flags, __ATOMIC_RELAXED) & interface))
        __atomic_fetch_or(&record->head.flags, interface, __ATOMIC_RELAXED);
    __atomic_fetch_add(&record->operations[operation].calls, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&record->operations[operation].bytes, bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&record->operations[operation].ticks, ticks, __ATOMIC_RELAXED);
    return record;
}

static void book(const struct call *call, struct file *file, enum operation operation, uint64_t bytes, uint64_t ticks)
{
    const struct file_record *record = book_to_file(call, file, operation, bytes, ticks);
    /* The MPI wrappers count those bytes. A non-blocking transfer may be carried out in any later MPI call. */
    bool is_mpi_file = record && __atomic_load_n(&record->head.flags, __ATOMIC_RELAXED) & FILE_BY_MPI;
    if (operation == OPERATION_OTHER || is_in_mpi_io(call) || (call->mpi_call && is_mpi_file))
        return;
    rsinst_add_uint64(call->mpi_call ? call->mpi_call : call->visit.node, &byte_metrics[operation], bytes);
}

void rsinst_io_begin(struct call *call, rsinst_site *site, int descriptor, uint16_t interface)
{
    begin(call, site, descriptor, interface, rsinst_file_of);
}

void rsinst_io_end(struct call *call, enum operation operation, uint64_t bytes)
{
    if (call->is_recorded)
        book(call, call->file, operation, bytes, stop(call));
}

void rsinst_io_end_copy(struct call *call, int source, uint64_t bytes)
{
    if (!call->is_recorded)
        return;
    book(call, call->file, OPERATION_WRITE, bytes, stop(call));
    book(call, rsinst_file_of(source), OPERATION_READ, bytes, 0);
}

void rsinst_io_begin_close(struct call *call, rsinst_site *site, int descriptor, uint16_t interface)
{
    call->is_recorded = false;
    /* Most forked children only close descriptors and call exec, which is not worth a profile. */
    if (rsinst_phase() != PHASE_FORKED)
        begin(call, site, descriptor, interface, rsinst_file_if_known);
    /* Another thread may get the number before the call returns. */
    rsinst_forget_descriptors((unsigned)descriptor, (unsigned)descriptor);
}

void rsinst_io_end_close(struct call *call, int descriptor)
{
    rsinst_forget_descriptors((unsigned)descriptor, (unsigned)descriptor);
    rsinst_io_end(call, OPERATION_OTHER, 0);
}

void rsinst_io_end_open(struct call *call, int descriptor)
{
    rsinst_forget_descriptors((unsigned)descriptor, (unsigned)descriptor);
    if (!call->is_recorded)
        return;
    uint64_t ticks = stop(call);
    struct file_record *record = book_to_file(call, rsinst_file_of(descriptor), OPERATION_OTHER, 0, ticks);
    if (record)
        __atomic_fetch_add(&record->opens, 1, __ATOMIC_RELAXED);
}

/* `daemon` and `forkpty` replace descriptors without a call that can be seen. */
static void after_fork_in_child(void)
{
    rsinst_forget_descriptors(0, UINT_MAX);
}

__attribute__((constructor(102))) static void start(void)
{
    rsinst_look_up_all();
    has_foreign_layer = rsinst_has_foreign_next();
    rsinst_call_in_forked_child(after_fork_in_child);
    /* Fortran's library writes what is left in its buffers from a destructor. */
    rsinst_outlast_destructors(NULL);
}

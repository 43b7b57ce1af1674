/* Opens a wrapper's region, and finds the definition that the program would have called without the wrapper. */
#include <dlfcn.h>
#include <errno.h>

#include "state.h"

struct rsinst_mpi_process *_Atomic rsinst_mpi_process;

/* POSIX makes the two kinds of pointer convertible; ISO C has no cast for it. */
union address {
    void *object;
    rsinst_mpi_function function;
};

static bool is_exported(rsinst_mpi_function wrapper)
{
    union address address = {.function = wrapper};
    Dl_info symbol;
    return dladdr(address.object, &symbol) && symbol.dli_saddr == address.object;
}

static rsinst_mpi_function find_next(const struct rsinst_mpi_entry *entry)
{
    if (!entry->symbol)
        return entry->linked;
    union address next = {NULL};
    if (is_exported(entry->wrapper))
        next.object = dlsym(RTLD_NEXT, entry->symbol);
    /* A version script has hidden the wrapper, or the library precedes it. The search from the start then ends
     * elsewhere, and passes through whatever is preloaded. */
    if (!next.object)
        next.object = dlsym(RTLD_DEFAULT, entry->symbol);
    return next.function;
}

__attribute__((cold, noinline)) static void prepare_entry(struct rsinst_mpi_entry *entry)
{
    int saved_errno = errno;
    if (!rsinst_mpi_process && rsinst_measuring()) {
        struct rsinst_mpi_process *process = rsinst_shared("mpi", sizeof *process);
        if (process)
            process->is_traced = rsinst_tracing();
        rsinst_mpi_process = process;
    }
    entry->next = find_next(entry);
    errno = saved_errno;
}

struct rsinst_node *rsinst_mpi_enter(struct rsinst_mpi_entry *entry, const void *caller)
{
    if (!entry->next)
        prepare_entry(entry);
    struct rsinst_node *node = rsinst_mpi_process ? rsinst_enter_mpi(&entry->site) : NULL;
    if (node)
        rsinst_note_caller(node, caller);
    return node;
}

/* Makes regions of Kokkos's kernels, copies and profiling regions. */
#include "adapters/kokkos/events.h"

#include "adapters/library/named.h"
#include "rsinst_call_tree.h"
#include "rsinst_text.h"

enum { DEEPEST = 32 };

/* What a thread has open. Those beyond the room are counted, but not recorded. */
struct open_nodes {
    struct rsinst_node *nodes[DEEPEST];
    unsigned count;
};

/* Separate, so that a region which the program never pops takes no kernel's end. */
static __thread struct open_nodes kernels, regions;

struct kokkos_callbacks rsinst_kokkos_next;

bool rsinst_kokkos_claim(void)
{
    bool *is_claimed = rsinst_measuring() ? rsinst_shared("kokkos", sizeof *is_claimed) : NULL;
    return is_claimed && !__atomic_exchange_n(is_claimed, true, __ATOMIC_RELAXED);
}

/* Whether the node is a probed function of Kokkos's headers whose only job is to call the tool. */
static bool is_messenger(const struct rsinst_node *node)
{
    const char *name = rsinst_after(rsinst_region_of(node)->text, "@rsinst1|function|function|");
    while (name && *name && *name++ != '|')
        continue;
    return name && (rsinst_after(name, "Kokkos::Tools::") || rsinst_after(name, "Kokkos::Profiling::"));
}

static struct rsinst_node *begin(struct open_nodes *open, const char *role, const char *name)
{
    if (open->count++ >= DEEPEST)
        return NULL;
    /* Its return would close the region, before the kernel has even started. */
    for (struct rsinst_node *above; (above = rsinst_current()) && is_messenger(above);)
        link_with_rsinst_exit(above);
    rsinst_site site = rsinst_site_named("kokkos", role, name);
    return open->nodes[open->count - 1] = site ? link_with_rsinst_enter(&site) : NULL;
}

static void end(struct open_nodes *open)
{
    if (open->count > 0 && --open->count < DEEPEST && open->nodes[open->count])
        link_with_rsinst_exit(open->nodes[open->count]);
}

/* The id is left to the user's tool, whose own time stays outside the region. */
#define DEFINE_KERNEL(pattern)                                                                                         \
    void rsinst_kokkos_begin_##pattern(const char *name, uint32_t device, uint64_t *id)                                \
    {                                                                                                                  \
        if (rsinst_kokkos_next.begin_##pattern)                                                                        \
            rsinst_kokkos_next.begin_##pattern(name, device, id);                                                      \
        begin(&kernels, "parallel_" #pattern, name);                                                                   \
    }                                                                                                                  \
    void rsinst_kokkos_end_##pattern(uint64_t id)                                                                      \
    {                                                                                                                  \
        end(&kernels);                                                                                                 \
        if (rsinst_kokkos_next.end_##pattern)                                                                          \
            rsinst_kokkos_next.end_##pattern(id);                                                                      \
    }

DEFINE_KERNEL(for)
DEFINE_KERNEL(reduce)
DEFINE_KERNEL(scan)

void rsinst_kokkos_push_region(const char *name)
{
    if (rsinst_kokkos_next.push_region)
        rsinst_kokkos_next.push_region(name);
    begin(&regions, "region", name);
}

void rsinst_kokkos_pop_region(void)
{
    end(&regions);
    if (rsinst_kokkos_next.pop_region)
        rsinst_kokkos_next.pop_region();
}

void rsinst_kokkos_begin_copy(struct kokkos_space to_space, const char *to_name, const void *to,
                              struct kokkos_space from_space, const char *from_name, const void *from, uint64_t bytes)
{
    static rsinst_site metric = RSINST_RECORD("metric", "uint64", "bytes_copied", "bytes");
    if (rsinst_kokkos_next.begin_copy)
        rsinst_kokkos_next.begin_copy(to_space, to_name, to, from_space, from_name, from, bytes);
    struct rsinst_node *node = begin(&kernels, "data transfer", "Kokkos::deep_copy");
    if (node)
        rsinst_add_uint64(node, &metric, bytes);
}

void rsinst_kokkos_end_copy(void)
{
    end(&kernels);
    if (rsinst_kokkos_next.end_copy)
        rsinst_kokkos_next.end_copy();
}

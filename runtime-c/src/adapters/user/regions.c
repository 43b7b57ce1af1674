/* The regions that annotations begin and end. The thread's call path says which of them are open. */
#include "adapters/user/annotation.h"
#include "rsinst_call_tree.h"

/* The first flag that a type has gives its role. */
static const struct {
    unsigned flag;
    const char *role;
} roles[] = {
    {REGION_PHASE, "phase"}, {REGION_DYNAMIC, "dynamic"}, {REGION_LOOP, "loop"}, {REGION_FUNCTION, "function"}};

/* Where this thread stood when it began an annotation that has no node, until that ends. */
static __thread const struct rsinst_node *unrecorded_in;

static struct annotation *region_with_key(uint64_t key, struct name name, unsigned type, struct source_line where)
{
    struct annotation *known = rsinst_annotation_find(key);
    if (LIKELY(known) || !rsinst_measuring())
        return known;
    size_t index = 0;
    while (index < COUNT_OF(roles) && !(type & roles[index].flag))
        index++;
    rsinst_site site = rsinst_define_user(index < COUNT_OF(roles) ? roles[index].role : "user", name, where);
    return site ? rsinst_annotation_add((struct annotation){.key = key, .site = site, .type = type}) : NULL;
}

struct annotation *rsinst_named_region(struct name name, unsigned type, struct source_line where)
{
    return region_with_key(rsinst_key_of("r", name), name, type, where);
}

struct annotation *rsinst_handled_region(struct annotation **handle, struct name name, unsigned type,
                                         struct source_line where)
{
    struct annotation *annotation = __atomic_load_n(handle, __ATOMIC_ACQUIRE);
    if (LIKELY(annotation))
        return annotation;
    /* A handle on the stack is null at each visit, so the place must lead to the same annotation again. */
    uint64_t key = rsinst_hash(rsinst_key_of("h", name), &where.file, sizeof where.file);
    annotation = region_with_key(rsinst_hash(key, &where.line, sizeof where.line), name, type, where);
    __atomic_store_n(handle, annotation, __ATOMIC_RELEASE);
    return annotation;
}

struct rsinst_node *rsinst_annotation_begin(struct annotation *annotation)
{
    if (!annotation)
        return NULL;
    struct region *region = (struct region *)annotation->site;
    struct rsinst_node *node = rsinst_gate_is_open(region) ? link_with_rsinst_enter(&annotation->site) : NULL;
    if (!node) {
        unrecorded_in = rsinst_current();
        if (!region->is_excluded)
            __atomic_add_fetch(&annotation->unrecorded, 1, __ATOMIC_RELAXED);
    } else if (annotation->type & REGION_DYNAMIC) {
        rsinst_parameter_unsigned(rsinst_name("instance"), node->visits);
    }
    return node;
}

bool rsinst_in_unrecorded_annotation(void)
{
    return unrecorded_in && unrecorded_in == rsinst_current();
}

static bool take_unrecorded(struct annotation *annotation)
{
    uint64_t count = __atomic_load_n(&annotation->unrecorded, __ATOMIC_RELAXED);
    while (count > 0 && !__atomic_compare_exchange_n(&annotation->unrecorded, &count, count - 1, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
    }
    return count > 0;
}

/* Other threads rely on these nodes, so no end reaches past one. */
static bool is_boundary(const struct rsinst_node *node)
{
    return node->depth == 0 || node->role == NODE_PARALLEL || node->role == NODE_WORKER || node->role == NODE_TASK;
}

static __attribute__((noinline)) void end_elsewhere(struct annotation *annotation, struct source_line where)
{
    struct region *region = (struct region *)annotation->site;
    struct thread *thread = rsinst_thread();
    if (!thread)
        return;
    bool crosses = false;
    struct rsinst_node *node = thread->current;
    for (; node->link.key != region && !is_boundary(node); node = node->link.parent)
        crosses |= node->role != NODE_ANNOTATION && node->role != NODE_PARAMETER;
    if (node->link.key != region) {
        unrecorded_in = NULL;
        if (!take_unrecorded(annotation))
            rsinst_report_end(region, NOT_BEGUN, where);
        return;
    }
    if (crosses)
        rsinst_report_end(region, ENDED_ELSEWHERE, where);
    rsinst_close_below(thread, node, rsinst_now());
    rsinst_close_node(thread, node);
    rsinst_show_pause();
}

/* The end of a name or handle that nothing has begun. */
static __attribute__((noinline)) void end_unknown(struct name name, struct source_line where)
{
    uint64_t key = rsinst_hash(rsinst_key_of("e", name), &where.line, sizeof where.line);
    struct annotation *stray = region_with_key(key, name, 0, where);
    if (stray)
        rsinst_report_end((struct region *)stray->site, NOT_BEGUN, where);
}

void rsinst_annotation_end(struct annotation *annotation, struct source_line where)
{
    if (UNLIKELY(!annotation)) {
        end_unknown(rsinst_name(""), where);
        return;
    }
    struct thread *thread = rsinst_self;
    if (LIKELY(thread && thread->current->link.key == annotation->site))
        rsinst_close_node(thread, thread->current);
    else if (((const struct region *)annotation->site)->is_excluded)
        unrecorded_in = NULL;
    else
        end_elsewhere(annotation, where);
}

void rsinst_annotation_end_named(struct name name, struct source_line where)
{
    struct annotation *annotation = rsinst_annotation_find(rsinst_key_of("r", name));
    if (LIKELY(annotation))
        rsinst_annotation_end(annotation, where);
    else
        end_unknown(name, where);
}

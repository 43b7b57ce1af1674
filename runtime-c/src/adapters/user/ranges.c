/* Regions whose end does not name them. Each thread keeps those that it has begun on a stack. Ranges of different
 * owners may overlap; the later one then goes on in another call path. */
#include <pthread.h>

#include "adapters/user/annotation.h"
#include "rsinst_call_tree.h"

/* A program that forgets its ends must use neither unbounded memory nor unbounded call paths. */
enum { FIRST_CAPACITY = 32, MOST_RANGES = 1 << 20, MOST_STARTED = 64 };

struct range {
    uint64_t owner;
    struct annotation *annotation;
    struct rsinst_node *node; /* null if it is not recorded */
    bool is_interrupted;
};

struct range_stack {
    struct range *ranges;
    uint32_t count, capacity;
    uint32_t started; /* those that have an id */
    uint64_t beyond;  /* pushes that found no room */
};

static __thread struct range_stack *own_stack;

/* One library may push what another pops, so all copies of the runtime share a thread's stack. */
static __attribute__((noinline)) struct range_stack *find_stack(void)
{
    pthread_t self = pthread_self();
    uint64_t key = rsinst_key_of("t", (struct name){(const char *)&self, sizeof self});
    struct annotation *holder = rsinst_annotation_find(key);
    holder = holder ? holder : rsinst_annotation_add((struct annotation){.key = key});
    if (holder && !holder->value)
        holder->value = rsinst_allocate(sizeof(struct range_stack));
    return own_stack = holder ? holder->value : NULL;
}

static struct range_stack *stack_of_thread(void)
{
    return LIKELY(own_stack) ? own_stack : find_stack();
}

static __attribute__((noinline)) bool grow(struct range_stack *stack)
{
    uint32_t capacity = stack->capacity ? 2 * stack->capacity : FIRST_CAPACITY;
    struct range *larger = capacity <= MOST_RANGES ? rsinst_allocate(capacity * sizeof *larger) : NULL;
    if (!larger)
        return false;
    rsinst_copy(larger, stack->ranges, stack->count * sizeof *larger);
    stack->ranges = larger;
    stack->capacity = capacity;
    return true;
}

/* Opens a range's region again, without a further visit. */
static struct rsinst_node *go_on(struct thread *thread, const struct annotation *annotation)
{
    struct rsinst_node *node = rsinst_child(thread, (struct region *)annotation->site, NODE_ANNOTATION);
    rsinst_open_at(thread, node, rsinst_now());
    if (node) {
        node->visits--;
        /* An estimate goes by the visits. */
        if (node->pace != PACE_SAMPLED)
            node->pace = PACE_FIXED;
    }
    return node;
}

static __attribute__((noinline)) void end_beneath_others(struct range_stack *stack, uint32_t index)
{
    struct thread *thread = rsinst_thread();
    const struct range ended = stack->ranges[index];
    for (struct range *range = stack->ranges + stack->count - 1; range > stack->ranges + index; range--) {
        range->is_interrupted = ended.node && thread && range->node == thread->current;
        if (range->is_interrupted)
            rsinst_close_node(thread, range->node);
    }
    if (ended.annotation)
        rsinst_annotation_end(ended.annotation, (struct source_line){0});
    stack->count--;
    for (struct range *range = stack->ranges + index; range < stack->ranges + stack->count; range++) {
        *range = range[1];
        if (thread && range->is_interrupted)
            range->node = go_on(thread, range->annotation);
    }
}

static void end_at(struct range_stack *stack, uint32_t index)
{
    struct annotation *annotation = stack->ranges[index].annotation;
    if (UNLIKELY(index + 1 < stack->count)) {
        end_beneath_others(stack, index);
        return;
    }
    stack->count--;
    if (annotation)
        rsinst_annotation_end(annotation, (struct source_line){0});
}

static bool ends_elsewhere(const struct annotation *annotation)
{
    return __atomic_load_n(&annotation->ends_elsewhere, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) void drop_ended_elsewhere(struct range_stack *stack)
{
    for (uint32_t index = stack->count, left = stack->started; left > 0;) {
        const struct range *range = &stack->ranges[--index];
        left -= range->owner == RANGES_WITH_ID;
        if (range->owner == RANGES_WITH_ID && ends_elsewhere(range->annotation)) {
            stack->started--;
            end_at(stack, index);
        }
    }
}

static bool push(struct range_stack *stack, uint64_t owner, struct annotation *annotation)
{
    if (UNLIKELY(stack->started > 0))
        drop_ended_elsewhere(stack);
    if (UNLIKELY(stack->count == stack->capacity) && !grow(stack))
        return false;
    struct rsinst_node *node = rsinst_annotation_begin(annotation);
    stack->ranges[stack->count++] = (struct range){owner, annotation, node, false};
    return true;
}

static void count_without_time(struct annotation *annotation)
{
    if (annotation) {
        rsinst_report_end((struct region *)annotation->site, NOT_NESTED, (struct source_line){0});
        rsinst_mark(annotation);
    }
}

void rsinst_range_push(uint64_t owner, struct annotation *annotation)
{
    struct range_stack *stack = stack_of_thread();
    if (stack && !push(stack, owner, annotation)) {
        stack->beyond++;
        count_without_time(annotation);
    }
}

bool rsinst_range_pop(uint64_t owner)
{
    struct range_stack *stack = stack_of_thread();
    if (stack && UNLIKELY(stack->beyond > 0)) {
        stack->beyond--;
        return true;
    }
    for (uint32_t index = stack ? stack->count : 0; index-- > 0;) {
        if (LIKELY(stack->ranges[index].owner == owner)) {
            end_at(stack, index);
            return true;
        }
    }
    return false;
}

uint64_t rsinst_range_start(struct annotation *annotation)
{
    struct range_stack *stack = annotation ? stack_of_thread() : NULL;
    if (!stack)
        return 0;
    if (ends_elsewhere(annotation) || stack->started == MOST_STARTED || !push(stack, RANGES_WITH_ID, annotation)) {
        drop_ended_elsewhere(stack);
        count_without_time(annotation);
        return 0;
    }
    stack->started++;
    return annotation->key;
}

void rsinst_range_end(uint64_t id)
{
    struct annotation *annotation = id ? rsinst_annotation_find(id) : NULL;
    struct range_stack *stack = annotation && annotation->site ? stack_of_thread() : NULL;
    if (!stack)
        return;
    for (uint32_t index = stack->count; index-- > 0;) {
        if (stack->ranges[index].owner == RANGES_WITH_ID && stack->ranges[index].annotation == annotation) {
            stack->started--;
            end_at(stack, index);
            return;
        }
    }
    struct region *region = (struct region *)annotation->site;
    __atomic_fetch_or(&region->excused, UNENDED | NOT_BEGUN, __ATOMIC_RELAXED);
    __atomic_store_n(&annotation->ends_elsewhere, true, __ATOMIC_RELAXED);
    rsinst_report_end(region, NOT_NESTED, (struct source_line){0});
}

void rsinst_mark(struct annotation *annotation)
{
    if (annotation) {
        rsinst_annotation_begin(annotation);
        rsinst_annotation_end(annotation, (struct source_line){0});
    }
}

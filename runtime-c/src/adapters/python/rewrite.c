/* Puts Python's frames in the place of the interpreter's.
 *
 * A native stack has *stretches* of the interpreter's frames between those of other libraries. Each call of the
 * evaluator in a stretch stands for a *run* of Python frames. The innermost stretch gets the runs that the others
 * leave, because an evaluator may be just starting or ending there, or be in a part that the compiler has split off. */
#include "python.h"

/* Bounds a walk through frames that a signal has caught in a circle. */
enum { MOST_FRAMES = 4096 };

static bool is_of_interpreter(const struct frame *frame)
{
    return frame->module && rsinst_is_within(rsinst_python.extent, rsinst_at(frame->address));
}

static size_t count_runs(struct walk *walk)
{
    size_t runs = 0;
    uint64_t innermost = walk->frame;
    for (int frames = 0; walk->frame && frames < MOST_FRAMES; frames++)
        runs += rsinst_walk_on(walk);
    walk->frame = innermost;
    return runs;
}

/* The stack's own room serves for both: its native frames wait at the end while the new ones fill the start. */
struct rewriting {
    struct stack *stack;
    size_t next_native;
    struct walk walk;
};

static bool put(struct rewriting *rewriting, const struct frame *frame)
{
    struct stack *stack = rewriting->stack;
    bool has_room = stack->count < rewriting->next_native;
    if (has_room && frame)
        stack->frames[stack->count++] = frame;
    stack->is_complete &= has_room;
    return has_room;
}

static bool put_runs(struct rewriting *rewriting, size_t runs)
{
    struct walk *walk = &rewriting->walk;
    for (int frames = 0; runs > 0 && walk->frame && frames < MOST_FRAMES; frames++) {
        if (!put(rewriting, rsinst_python_frame(walk)))
            return false;
        runs -= rsinst_walk_on(walk);
    }
    return true;
}

/* Takes the next stretch, and returns its calls of the evaluator. */
static size_t take_stretch(struct rewriting *rewriting)
{
    const struct stack *stack = rewriting->stack;
    size_t calls = 0;
    while (rewriting->next_native < stack->capacity && is_of_interpreter(stack->frames[rewriting->next_native]))
        calls += stack->frames[rewriting->next_native++]->function == rsinst_python.evaluator;
    return calls;
}

static void rewrite(struct stack *stack)
{
    struct rewriting rewriting = {.stack = stack, .next_native = stack->capacity};
    size_t calls_left = 0;
    while (stack->count > 0) {
        const struct frame *frame = stack->frames[--stack->count];
        calls_left += is_of_interpreter(frame) && frame->function == rsinst_python.evaluator;
        stack->frames[--rewriting.next_native] = frame;
    }
    rsinst_begin_walk(&rewriting.walk);
    size_t runs = count_runs(&rewriting.walk);

    bool has_room = true, is_innermost = true, has_python = false;
    while (has_room && rewriting.next_native < stack->capacity) {
        if (!is_of_interpreter(stack->frames[rewriting.next_native])) {
            const struct frame *native = stack->frames[rewriting.next_native++];
            put(&rewriting, native);
            continue;
        }
        size_t calls = take_stretch(&rewriting);
        calls_left -= calls;
        size_t before = stack->count, left_over = runs > calls_left ? runs - calls_left : 0;
        has_room = put_runs(&rewriting, is_innermost ? left_over : calls);
        has_python |= stack->count > before;
        if (calls_left == 0 && !has_python)
            has_python = put(&rewriting, rsinst_interpreter_frame());
        is_innermost = false;
    }
}

__attribute__((constructor(103))) static void start(void)
{
    rsinst_own_work++;
    struct stacks *stacks = rsinst_measuring() ? rsinst_stacks() : NULL;
    if (stacks && rsinst_find_python())
        rsinst_rewrite_stacks(stacks, rewrite);
    rsinst_own_work--;
}

/* Walks a stack from callee to caller. */
#include <signal.h>

#include "core/stack/stacks.h"

/* Bounds the walk through a deep recursion, or through a damaged stack that leads in a circle. */
enum { MOST_STEPS = 1 << 17 };

/* A thread's `readable_stack` has the first page, and in the low bits the number of pages. One word,
 * because a signal handler may walk at any moment. */
enum { COUNT_BITS = 20 };

static void return_to(struct cursor *cursor, uint64_t address, uint64_t sp)
{
#if defined(__aarch64__)
    /* The upper bits may hold a signature. */
    address &= (UINT64_C(1) << 48) - 1;
#endif
    cursor->pc = address;
    cursor->registers[REGISTER_SP] = sp;
    cursor->known = TRACKED_REGISTERS;
    cursor->is_interrupted = false;
}

static inline bool restore(struct cursor *cursor, uint64_t cfa, int32_t offset, unsigned number)
{
    return offset == 0 || rsinst_read_stack(cursor, cfa + (uint64_t)offset, &cursor->registers[number]);
}

static inline bool step_simply(struct cursor *cursor, const struct frame *frame)
{
    if (UNLIKELY(!(cursor->known & REGISTER_BIT(frame->cfa_register))))
        return false;
    uint64_t cfa = cursor->registers[frame->cfa_register] + (uint64_t)frame->cfa_offset, address;
    if (!rsinst_read_stack(cursor, cfa + (uint64_t)frame->return_offset, &address) ||
        !restore(cursor, cfa, frame->fp_offset, REGISTER_FP) ||
        !restore(cursor, cfa, frame->base_offset, REGISTER_BASE))
        return false;
    return_to(cursor, address, cfa);
    return true;
}

static bool apply(const struct rule *rule, struct cursor *cursor, uint64_t cfa, uint64_t *value)
{
    switch (rule->kind) {
    case RULE_AT_OFFSET:
        return rsinst_read_stack(cursor, cfa + (uint64_t)rule->value, value);
    case RULE_IS_OFFSET:
        *value = cfa + (uint64_t)rule->value;
        return true;
    case RULE_IN_REGISTER:
        if (!(cursor->known & REGISTER_BIT(rule->source)))
            return false;
        *value = cursor->registers[rule->source] + (uint64_t)rule->value;
        return true;
    case RULE_AT_EXPRESSION:
        return rsinst_evaluate(rule, cursor, cfa, value) && rsinst_read_stack(cursor, *value, value);
    case RULE_IS_EXPRESSION:
        return rsinst_evaluate(rule, cursor, cfa, value);
    default:
        return false;
    }
}

static __attribute__((noinline)) bool step_by_row(struct cursor *cursor, const struct row *row)
{
    uint64_t cfa, values[REGISTER_COUNT], restored = 0;
    if (!apply(&row->cfa, cursor, 0, &cfa))
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (row->registers[i].kind != RULE_SAME && apply(&row->registers[i], cursor, cfa, &values[i]))
            restored |= REGISTER_BIT(i);
    if (!(restored & REGISTER_BIT(REGISTER_RETURN)))
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (restored & REGISTER_BIT(i))
            cursor->registers[i] = values[i];
    return_to(cursor, cursor->registers[REGISTER_RETURN],
              restored & REGISTER_BIT(REGISTER_SP) ? cursor->registers[REGISTER_SP] : cfa);
    cursor->known |= restored & ~REGISTER_BIT(REGISTER_RETURN);
    cursor->is_interrupted = row->is_signal_frame;
    return true;
}

/* Whether the cursor stands where a handler returns to the kernel, on a machine that has no rules for that. */
static bool is_signal_return(struct cursor *cursor)
{
#if defined(__aarch64__)
    enum { MOV_X8_RT_SIGRETURN = 0xd2801168, SVC_0 = 0xd4000001 };
    const uint32_t *code = rsinst_at(cursor->pc);
    return cursor->pc % 4 == 0 && rsinst_is_readable(cursor->pc) && code[0] == MOV_X8_RT_SIGRETURN && code[1] == SVC_0;
#else
    (void)cursor;
    return false;
#endif
}

static bool step_from_signal(struct cursor *cursor)
{
    enum { REGISTERS_END = 512 };
    uint64_t context = cursor->registers[REGISTER_SP] + sizeof(siginfo_t), word;
    if (!rsinst_read_stack(cursor, context, &word) || !rsinst_read_stack(cursor, context + REGISTERS_END, &word))
        return false;
    rsinst_cursor_from_context(cursor, rsinst_at(context));
    return true;
}

/* Whether an address is in code with rules, and follows a call. */
static bool is_return_address(struct stacks *stacks, uint64_t address)
{
    enum { LONGEST_CALL = 8 };
    if (!rsinst_is_readable(address - LONGEST_CALL))
        return false;
#if defined(__aarch64__)
    uint32_t call = ((const uint32_t *)rsinst_at(address / 4 * 4))[-1];
    bool follows_call = call >> 26 == 0x25 || (call & 0xfefff000) == 0xd63f0000;
#else
    const uint8_t *code = rsinst_at(address);
    bool follows_call = code[-5] == 0xe8;
    for (int length = 2; length < LONGEST_CALL; length++)
        follows_call |= code[-length] == 0xff && (code[1 - length] & 0x38) == 0x10;
#endif
    return follows_call && rsinst_add_frame(stacks, address - 1);
}

/* Code without rules is a stub that has yet to touch the stack, or may keep a frame pointer. */
static __attribute__((noinline)) bool guess_step(struct stacks *stacks, struct cursor *cursor)
{
    uint64_t sp = cursor->registers[REGISTER_SP], fp = cursor->registers[REGISTER_FP], address = 0;
    if (cursor->is_interrupted) {
#if defined(__aarch64__)
        address = cursor->registers[REGISTER_RETURN];
        uint64_t callers_sp = sp;
#else
        rsinst_read_stack(cursor, sp, &address);
        uint64_t callers_sp = sp + sizeof address;
#endif
        if (is_return_address(stacks, address)) {
            return_to(cursor, address, callers_sp);
            return true;
        }
    }
    enum { LARGEST_FRAME = 1 << 20 };
    if (fp - sp > LARGEST_FRAME || !rsinst_read_stack(cursor, fp + sizeof fp, &address) ||
        !rsinst_read_stack(cursor, fp, &cursor->registers[REGISTER_FP]))
        return false;
    return_to(cursor, address, fp + 2 * sizeof fp);
    return address != 0;
}

static inline bool step(struct stacks *stacks, struct cursor *cursor, const struct frame *frame)
{
    if (LIKELY(frame->step == STEP_SIMPLE))
        return step_simply(cursor, frame);
    if (frame->step == STEP_BY_ROW)
        return step_by_row(cursor, frame->row);
    if (frame->step == STEP_FROM_SIGNAL)
        return step_from_signal(cursor);
    return frame->step == STEP_GUESSED && guess_step(stacks, cursor);
}

static inline const struct frame *frame_at(struct stacks *stacks, struct cursor *cursor, const struct module *checked)
{
    static const struct frame signal_return = {.step = STEP_FROM_SIGNAL, .is_hidden = true};
    uint64_t address = cursor->pc - !cursor->is_interrupted;
    const struct frame *frame = rsinst_known_frame(stacks, address, checked);
    if (LIKELY(frame && frame->step != STEP_GUESSED))
        return frame;
    if (is_signal_return(cursor))
        return &signal_return;
    frame = frame ? frame : rsinst_add_frame(stacks, address);
    return frame ? frame : &stacks->unknown;
}

static void walk(struct stacks *stacks, struct cursor *cursor, unsigned skipped, struct stack *stack)
{
    bool folds = !stacks->keeps_recursion && !stacks->rewrite;
    const struct module *checked = NULL;
    const struct frame *last = NULL;
    for (unsigned steps = 0; steps < (stack->most_steps ? stack->most_steps : MOST_STEPS); steps++) {
        const struct frame *frame = frame_at(stacks, cursor, checked);
        if (frame->module && !frame->module->is_permanent)
            checked = frame->module;
        bool is_repeated = last && last->function == frame->function && (folds || !frame->module);
        if (steps >= skipped && !frame->is_hidden && !is_repeated) {
            if (stack->count == stack->capacity)
                return;
            stack->frames[stack->count++] = last = frame;
            if (stack->last_function && (uint32_t)frame->function == stack->last_function)
                return;
        }
        bool has_caller = step(stacks, cursor, frame);
        if (!has_caller || cursor->pc == 0) {
            stack->is_complete = has_caller || frame->step == STEP_OUTERMOST;
            return;
        }
    }
}

void rsinst_unwind(struct stacks *stacks, struct thread *thread, const struct cursor *start, unsigned skipped,
                   struct stack *stack)
{
    struct cursor cursor = *start;
    uint64_t pages = thread->readable_stack, word;
    cursor.low = (pages >> COUNT_BITS) * PAGE;
    cursor.high = cursor.low + pages % (1 << COUNT_BITS) * PAGE;
    stack->count = 0;
    stack->is_complete = false;
    /* This forgets what is known of another stack, which may be gone. */
    if (!rsinst_read_stack(&cursor, cursor.registers[REGISTER_SP] / sizeof word * sizeof word, &word))
        cursor.low = cursor.high = 0;
    walk(stacks, &cursor, skipped, stack);
    thread->readable_stack = cursor.low / PAGE << COUNT_BITS | (cursor.high - cursor.low) / PAGE % (1 << COUNT_BITS);
}

/* The alternate stack that keeps samples off the program's memory.
 *
 * A program may free an alternate stack of its own, and leave it registered. So the kernel gets ours in its place where
 * a stand-in has seen it set, and has the program's only while one of the program's handlers runs there. */
#include "adapters/sample/sampler.h"

enum {
    /* The kernel ends a program whose alternate stack has no room for the signal's frame. */
    SMALLEST_STACK = 8192,
    ORDINARY_STACK = 8 << 20,
    LOCAL_VARIABLES = 32 * 1024, /* of the function that sets a stack, and of ours */
};

static bool is_usable(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= SMALLEST_STACK;
}

static char *first_stack(const struct sampler *sampler)
{
    return (char *)(sampler + 1) - SAMPLER_MAPPING;
}

stack_t rsinst_own_signal_stack(struct sampler *sampler)
{
    if (!sampler->own_stack.ss_sp)
        sampler->own_stack = (stack_t){.ss_sp = first_stack(sampler), .ss_size = SIGNAL_STACK};
    /* Without us, a handler of the program's could have had all of an ordinary stack. One that has no stand-in
     * runs here in place of the hidden stack. */
    if ((rsinst_sampling->has_stack_handler || sampler->hides_stack) && sampler->own_stack.ss_size < ORDINARY_STACK) {
        char *memory = rsinst_map(ORDINARY_STACK, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory) {
            SYSTEM(madvise, memory, ORDINARY_STACK, MADV_NOHUGEPAGE);
            SYSTEM(mprotect, memory, PAGE, PROT_NONE);
            sampler->own_stack = (stack_t){.ss_sp = memory, .ss_size = ORDINARY_STACK};
        }
    }
    return sampler->own_stack;
}

bool rsinst_is_signal_stack(const struct sampler *sampler, const stack_t *stack)
{
    return stack->ss_sp && (stack->ss_sp == first_stack(sampler) || stack->ss_sp == sampler->own_stack.ss_sp);
}

/* One that is a function's local variable may stay registered after the function has returned. */
static bool is_local(const stack_t *stack)
{
    return (uintptr_t)stack->ss_sp - (uintptr_t)__builtin_frame_address(0) < LOCAL_VARIABLES;
}

void rsinst_set_signal_stack(struct sampler *sampler, bool is_seen_set)
{
    stack_t found;
    if (SYSTEM(sigaltstack, NULL, &found) || found.ss_flags & SS_ONSTACK)
        return;
    bool is_own = rsinst_is_signal_stack(sampler, &found);
    if (!is_own) {
        /* A handler that was left by a jump has left the hidden stack with the kernel. */
        bool is_known = is_seen_set || (sampler->hides_stack && found.ss_sp == sampler->shown_stack.ss_sp);
        /* SS_AUTODISARM is for handlers that switch away and come back, whose frames must not lie on ours. */
        sampler->hides_stack = is_known && is_usable(&found) && !found.ss_flags;
        sampler->shown_stack = found;
    }
    if (is_own || sampler->hides_stack || !is_usable(&found) || is_local(&found)) {
        stack_t own = rsinst_own_signal_stack(sampler);
        SYSTEM(sigaltstack, &own, NULL);
    }
}

bool rsinst_has_own_signal_stack(const struct sampler *sampler)
{
    stack_t found;
    return SYSTEM(sigaltstack, NULL, &found) == 0 && rsinst_is_signal_stack(sampler, &found);
}

void rsinst_unset_signal_stack(struct sampler *sampler)
{
    if (rsinst_has_own_signal_stack(sampler))
        SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

struct call {
    signal_handler *handler;
    int number;
    siginfo_t *info;
    void *context;
    stack_t stack;
    uint64_t mask;
};

/* The return from the signal registers our stack again. */
static void call_there(void *argument)
{
    const struct call *call = argument;
    SYSTEM(sigaltstack, &call->stack, NULL);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &call->mask, NULL, sizeof call->mask);
    call->handler(call->number, call->info, call->context);
}

static __attribute__((noinline)) void call_handler(int number, siginfo_t *info, void *context, signal_handler *handler)
{
    const struct sampler *sampler = rsinst_own_sampler();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!sampler || !sampler->hides_stack || here - (uintptr_t)sampler->own_stack.ss_sp >= sampler->own_stack.ss_size) {
        handler(number, info, context);
        return;
    }
    struct call call = {handler, number, info, context, sampler->shown_stack, 0};
    /* A signal that came between the two stacks would overwrite this one's frame. */
    const uint64_t all = UINT64_MAX;
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &all, &call.mask, sizeof all);
    char *top = (char *)call.stack.ss_sp + call.stack.ss_size;
    rsinst_call_on_stack(&call, call_there, top - (uintptr_t)top % 16);
}

/* `signal` can hand a stand-in to the program, which may call it after setting other handlers. So each has its own. */
#define EIGHT_SLOTS(EACH, high)                                                                                        \
    EACH(high##0) EACH(high##1) EACH(high##2) EACH(high##3) EACH(high##4) EACH(high##5) EACH(high##6) EACH(high##7)
#define ALL_SLOTS(EACH) EIGHT_SLOTS(EACH, 00) EIGHT_SLOTS(EACH, 01)

enum { SLOTS = 16 };

static signal_handler *handlers[SLOTS];

#define DEFINE_STAND_IN(slot)                                                                                          \
    static void stand_in_##slot(int number, siginfo_t *info, void *context)                                            \
    {                                                                                                                  \
        call_handler(number, info, context, handlers[slot]);                                                           \
    }
ALL_SLOTS(DEFINE_STAND_IN)

#define LIST_STAND_IN(slot) stand_in_##slot,
static signal_handler *const stand_ins[SLOTS] = {ALL_SLOTS(LIST_STAND_IN)};

signal_handler *rsinst_handler_stand_in(signal_handler *handler)
{
    for (size_t slot = 0; (uintptr_t)handler > (uintptr_t)SIG_IGN && slot < SLOTS; slot++) {
        signal_handler *occupant = NULL;
        if (__atomic_compare_exchange_n(&handlers[slot], &occupant, handler, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED) ||
            occupant == handler || stand_ins[slot] == handler)
            return stand_ins[slot];
    }
    return handler;
}

signal_handler *rsinst_handler_behind(signal_handler *handler)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (stand_ins[slot] == handler)
            return handlers[slot];
    return handler;
}

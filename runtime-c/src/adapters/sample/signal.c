/* The handler, and the stacks that keep it off the program's. */
#include "adapters/sample/sampler.h"
#include "rsinst_process.h"

enum {
    HAS_RESTORER = 0x04000000,
    /* The kernel ends a program whose alternate stack has no room for the signal's frame. */
    SMALLEST_STACK = 8192,
    ORDINARY_STACK = 8 << 20,
    LOCAL_VARIABLES = 32 * 1024, /* of the function that sets a stack, and of ours */
};

/* Calls `function` with the stack pointer at `top`. */
void rsinst_call_on_stack(void *argument, void (*function)(void *), void *top) __attribute__((visibility("hidden")));

#define FUNCTION(name) ".p2align 4\n.type " #name ", %function\n" #name ":\n"

#if defined(__x86_64__)
/* Unwinders know a signal's frame by the very bytes of this return. */
void rsinst_return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n" FUNCTION(rsinst_call_on_stack)                            //
        "push %rbp\n mov %rsp, %rbp\n mov %rdx, %rsp\n call *%rsi\n leave\n ret\n nop\n" //
        FUNCTION(rsinst_return_from_signal) "movq $15, %rax\n syscall\n.popsection");
#define RESTORER .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER, .restorer = rsinst_return_from_signal
#elif defined(__aarch64__)
__asm__(".pushsection .text\n" FUNCTION(rsinst_call_on_stack) //
        "stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x2\n blr x1\n mov sp, x29\n ldp x29, x30, [sp], 16\n ret\n"
        ".popsection");
#define RESTORER .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK
#else
void rsinst_call_on_stack(void *argument, void (*function)(void *), void *top)
{
    (void)top;
    function(argument);
}
#define RESTORER .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK
#endif

bool rsinst_block_signal(bool is_blocked)
{
    const uint64_t bit = SAMPLE_SIGNAL_BIT;
    uint64_t before = 0;
    SYSTEM(rt_sigprocmask, is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &bit, &before, sizeof bit);
    return before & bit;
}

void rsinst_raise_signal(void)
{
    siginfo_t info = {.si_signo = SAMPLE_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = rsinst_sampling->events;
    SYSTEM(rt_tgsigqueueinfo, SYSTEM(getpid), SYSTEM(gettid), SAMPLE_SIGNAL, &info);
}

static bool is_sample(const siginfo_t *info)
{
    uintptr_t offset = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)rsinst_sampling->events;
    bool has_value = info->si_code == SI_TIMER || info->si_code == SI_QUEUE;
    return info->si_code == POLL_IN || (has_value && offset < sizeof rsinst_sampling->events);
}

static bool is_function(const struct action *action)
{
    return (uintptr_t)action->handler > (uintptr_t)SIG_IGN;
}

static void set_action(const struct action *action)
{
    SYSTEM(rt_sigaction, SAMPLE_SIGNAL, action, NULL, sizeof action->mask);
}

static void pass_on(siginfo_t *info, void *context)
{
    const struct action *action = &rsinst_sampling->library_action;
    if (is_function(action)) {
        action->handler(SAMPLE_SIGNAL, info, context);
    } else if (!action->handler) {
        set_action(action);
        SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), SAMPLE_SIGNAL);
    }
}

/* Without us, a handler of the program's could have had all of an ordinary stack. */
static stack_t own_stack(struct sampler *sampler)
{
    if (!sampler->own_stack.ss_sp)
        sampler->own_stack = (stack_t){.ss_sp = (char *)(sampler + 1) - SAMPLER_MAPPING, .ss_size = SIGNAL_STACK};
    if (rsinst_sampling->has_stack_handler && sampler->own_stack.ss_size < ORDINARY_STACK) {
        char *memory = rsinst_map(ORDINARY_STACK, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory) {
            SYSTEM(madvise, memory, ORDINARY_STACK, MADV_NOHUGEPAGE);
            SYSTEM(mprotect, memory, PAGE, PROT_NONE);
            sampler->own_stack = (stack_t){.ss_sp = memory, .ss_size = ORDINARY_STACK};
        }
    }
    return sampler->own_stack;
}

struct interruption {
    struct sampler *sampler;
    const siginfo_t *info;
    ucontext_t *context;
};

static void work(void *argument)
{
    const struct interruption *it = argument;
    int saved = errno;
    /* The kernel sets the alternate stack from here. The return from any other handler may have taken ours away. */
    if (it->context->uc_stack.ss_flags & SS_DISABLE)
        it->context->uc_stack = own_stack(it->sampler);
    rsinst_take_samples(it->sampler, it->info, it->context);
    errno = saved;
}

/* It may start on an alternate stack of the program's. */
static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct sampler *sampler = rsinst_own_sampler();
    if (!is_sample(info))
        pass_on(info, context);
    else if (sampler && sampler->is_running)
        rsinst_call_on_stack(&(struct interruption){sampler, info, context}, work, sampler);
}

/* Sets an action, and remembers what the C library had set. Only its handler blocks no other signal. */
static bool replace_action(struct action next)
{
    struct sampling *sampling = rsinst_sampling;
    struct action found;
    if (SYSTEM(rt_sigaction, SAMPLE_SIGNAL, NULL, &found, sizeof found.mask))
        return false;
    bool is_own = is_function(&found) && found.handler == sampling->own_action.handler;
    if (!is_own && is_function(&found) && found.mask)
        return false;
    if (!is_own)
        sampling->library_action = found;
    if (found.handler != next.handler)
        set_action(&next);
    sampling->own_action = next;
    return true;
}

static struct loan *loan;

bool rsinst_take_signal(void)
{
    struct relay *relay = &rsinst_sampling->signal_relay;
    struct action action = {.mask = UINT64_MAX, RESTORER};
    action.handler = (__typeof__(action.handler))rsinst_lend(relay, (void *)handle, &loan);
    if (loan && action.handler && action.restorer)
        action.restorer = (void (*)(void))rsinst_relay_restorer(relay);
    return action.handler && replace_action(action);
}

void rsinst_end_signal_loan(void)
{
    const struct action *action = &rsinst_sampling->library_action;
    rsinst_end_loan(loan, is_function(action) ? (void *)action->handler : NULL);
}

/* The timers go on, for the next copy. */
void rsinst_leave_signal(void)
{
    struct sampling *sampling = rsinst_sampling;
    replace_action(sampling->own_action);
    const struct action ignoring = {.handler = (__typeof__(ignoring.handler))(void *)SIG_IGN};
    set_action(is_function(&sampling->library_action) ? &sampling->library_action : &ignoring);
    sampling->own_action = (struct action){0};
}

void rsinst_secure_signal(void)
{
    if (is_function(&rsinst_sampling->library_action))
        return;
    struct guard guard = rsinst_guard_and_lock();
    if (rsinst_sampling->own_action.handler)
        replace_action(rsinst_sampling->own_action);
    rsinst_unguard(guard);
}

bool rsinst_is_signal_stack(const struct sampler *sampler, const stack_t *stack)
{
    const char *first = (const char *)(sampler + 1) - SAMPLER_MAPPING;
    return stack->ss_sp && (stack->ss_sp == first || stack->ss_sp == sampler->own_stack.ss_sp);
}

/* One that is a function's local variable may stay registered after the function has returned. */
static bool is_safe(const stack_t *stack)
{
    bool is_local = (uintptr_t)stack->ss_sp - (uintptr_t)__builtin_frame_address(0) < LOCAL_VARIABLES;
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= SMALLEST_STACK && !is_local;
}

void rsinst_set_signal_stack(struct sampler *sampler)
{
    stack_t found;
    if (SYSTEM(sigaltstack, NULL, &found))
        return;
    bool is_own = rsinst_is_signal_stack(sampler, &found);
    if (!is_own)
        sampler->shown_stack = found;
    if (is_own || !is_safe(&found)) {
        stack_t own = own_stack(sampler);
        SYSTEM(sigaltstack, &own, NULL);
    }
}

void rsinst_unset_signal_stack(struct sampler *sampler)
{
    stack_t found;
    if (SYSTEM(sigaltstack, NULL, &found) == 0 && rsinst_is_signal_stack(sampler, &found))
        SYSTEM(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

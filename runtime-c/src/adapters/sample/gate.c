/* The way into the handler of a library that may be unloaded. The kernel can be on its way to a handler for as long as
 * a page fault takes, so the first and last instructions stand in memory that is never unmapped. */
#include "adapters/sample/sampler.h"
#include "rsinst_text.h"

/* The code counts itself among the users of the current loan, and only then reads the loan's handler. The last word of
 * its copy says where the current loan is noted. */
extern const char rsinst_gate[] __attribute__((visibility("hidden")));
extern const char rsinst_gate_restorer[] __attribute__((visibility("hidden")));
extern const char rsinst_gate_word[] __attribute__((visibility("hidden")));

_Static_assert(offsetof(struct loan, handler) == 0 && offsetof(struct loan, users) == 8, "the code has these offsets");

// clang-format off
__asm__(".pushsection .rodata\n.p2align 3\nrsinst_gate:\n"
#if defined(__x86_64__)
        "push %rbx\n mov rsinst_gate_word(%rip), %rbx\n mov (%rbx), %rbx\n lock incl 8(%rbx)\n"
        "mov (%rbx), %rax\n test %rax, %rax\n jz 1f\n call *%rax\n"
        "1: lock decl 8(%rbx)\n pop %rbx\n ret\n nop\n"
        "rsinst_gate_restorer: movq $15, %rax\n syscall\n"
#elif defined(__aarch64__)
        "stp x19, x30, [sp, -16]!\n ldr x19, rsinst_gate_word\n ldar x19, [x19]\n add x19, x19, 8\n"
        "1: ldaxr w9, [x19]\n add w9, w9, 1\n stlxr w10, w9, [x19]\n cbnz w10, 1b\n dmb ish\n"
        "ldr x9, [x19, -8]\n cbz x9, 2f\n blr x9\n"
        "2: ldaxr w9, [x19]\n sub w9, w9, 1\n stlxr w10, w9, [x19]\n cbnz w10, 2b\n"
        "ldp x19, x30, [sp], 16\n ret\n"
        "rsinst_gate_restorer:\n"
#else
        "rsinst_gate_restorer:\n"
#endif
        ".p2align 3\nrsinst_gate_word: .quad 0\n.popsection");
// clang-format on

struct loan *rsinst_loan;

static char *map_gate(struct sampling *sampling)
{
    size_t size = (uintptr_t)rsinst_gate_word - (uintptr_t)rsinst_gate;
    char *code = size ? rsinst_map(PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;
    if (!code)
        return NULL;
    rsinst_copy(code, rsinst_gate, size);
    *(struct loan ***)(void *)(code + size) = &sampling->loan;
    if (SYSTEM(mprotect, code, PAGE, PROT_READ | PROT_EXEC) == 0)
        return code;
    SYSTEM(munmap, code, PAGE);
    return NULL;
}

bool rsinst_lend_through_gate(struct action *action)
{
    struct sampling *sampling = rsinst_sampling;
    sampling->gate = sampling->gate ? sampling->gate : map_gate(sampling);
    rsinst_loan = rsinst_loan ? rsinst_loan : rsinst_allocate(sizeof *rsinst_loan);
    if (!sampling->gate || !rsinst_loan)
        return false;
    rsinst_loan->handler = action->handler;
    rsinst_loan->pid = (int)SYSTEM(getpid);
    __atomic_store_n(&sampling->loan, rsinst_loan, __ATOMIC_RELEASE);
    action->handler = (__typeof__(action->handler))(void *)sampling->gate;
    if (action->restorer)
        action->restorer =
            (void (*)(void))(void *)(sampling->gate + ((uintptr_t)rsinst_gate_restorer - (uintptr_t)rsinst_gate));
    return true;
}

void rsinst_end_loan(void)
{
    enum { MOST_TRIES = 50000 };
    if (!rsinst_loan)
        return;
    const struct action *action = &rsinst_sampling->library_action;
    __atomic_store_n(&rsinst_loan->handler, rsinst_is_function(action) ? action->handler : NULL, __ATOMIC_SEQ_CST);
    for (int tries = 0; tries < MOST_TRIES && __atomic_load_n(&rsinst_loan->users, __ATOMIC_SEQ_CST); tries++)
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 100 * (long)MICROSECOND});
}

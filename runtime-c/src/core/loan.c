/* A thread can be on its way into a function for as long as it has no processor. So the first and last instructions
 * stand in memory that is never unmapped. */
#include "rsinst_loan.h"

#include "rsinst_adapter.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

struct loan {
    void *function;
    unsigned users;
    int pid;
};

/* The code counts itself among the users of the current loan, and only then reads the loan's function. The last word of
 * its copy says where the current loan is noted. Unwinders know a signal's frame by the very bytes of the restorer. */
extern const char rsinst_relay_code[] __attribute__((visibility("hidden")));
extern const char rsinst_relay_code_restorer[] __attribute__((visibility("hidden")));
extern const char rsinst_relay_code_word[] __attribute__((visibility("hidden")));

_Static_assert(offsetof(struct loan, function) == 0 && offsetof(struct loan, users) == 8, "the code has these offsets");

// clang-format off
__asm__(".pushsection .text\n.p2align 3\nrsinst_relay_code:\n"
#if defined(__x86_64__)
        "push %rbx\n mov rsinst_relay_code_word(%rip), %rbx\n mov (%rbx), %rbx\n lock incl 8(%rbx)\n"
        "mov (%rbx), %rax\n test %rax, %rax\n jz 1f\n call *%rax\n"
        "1: lock decl 8(%rbx)\n pop %rbx\n ret\n nop\n"
        "rsinst_relay_code_restorer: movq $15, %rax\n syscall\n"
#elif defined(__aarch64__)
        "stp x19, x30, [sp, -16]!\n ldr x19, rsinst_relay_code_word\n ldar x19, [x19]\n add x19, x19, 8\n"
        "1: ldaxr w9, [x19]\n add w9, w9, 1\n stlxr w10, w9, [x19]\n cbnz w10, 1b\n dmb ish\n"
        "ldr x9, [x19, -8]\n cbz x9, 2f\n blr x9\n"
        "2: ldaxr w9, [x19]\n sub w9, w9, 1\n stlxr w10, w9, [x19]\n cbnz w10, 2b\n"
        "ldp x19, x30, [sp], 16\n ret\n"
        "rsinst_relay_code_restorer:\n"
#else
        "rsinst_relay_code_restorer:\n"
#endif
        ".p2align 3\nrsinst_relay_code_word: .quad 0\n.popsection");
// clang-format on

static char *map_code(struct relay *relay)
{
    size_t size = (uintptr_t)rsinst_relay_code_word - (uintptr_t)rsinst_relay_code;
    char *code = size ? rsinst_map(PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;
    if (!code)
        return NULL;
    rsinst_copy(code, rsinst_relay_code, size);
    *(struct loan ***)(void *)(code + size) = &relay->loan;
    if (SYSTEM(mprotect, code, PAGE, PROT_READ | PROT_EXEC) == 0)
        return code;
    SYSTEM(munmap, code, PAGE);
    return NULL;
}

void *rsinst_lend(struct relay *relay, void *function, struct loan **own)
{
    if (STAYS_LOADED)
        return function;
    relay->code = relay->code ? relay->code : map_code(relay);
    *own = *own ? *own : rsinst_allocate(sizeof **own);
    if (!relay->code || !*own)
        return NULL;
    (*own)->function = function;
    (*own)->pid = (int)SYSTEM(getpid);
    __atomic_store_n(&relay->loan, *own, __ATOMIC_RELEASE);
    return relay->code;
}

void *rsinst_relay_restorer(const struct relay *relay)
{
    return (char *)(STAYS_LOADED ? rsinst_relay_code : relay->code) +
           ((uintptr_t)rsinst_relay_code_restorer - (uintptr_t)rsinst_relay_code);
}

void rsinst_end_loan(struct loan *own, void *instead)
{
    /* A forked child may count users that were its parent's threads. */
    enum { PAUSE = 100000, MOST_TRIES = 50000, MOST_TRIES_IN_CHILD = 200 };
    if (!own)
        return;
    __atomic_store_n(&own->function, instead, __ATOMIC_SEQ_CST);
    int tries = own->pid == SYSTEM(getpid) ? MOST_TRIES : MOST_TRIES_IN_CHILD;
    while (tries-- > 0 && __atomic_load_n(&own->users, __ATOMIC_SEQ_CST))
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE});
}

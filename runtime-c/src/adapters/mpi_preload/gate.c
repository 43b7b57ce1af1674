/* Stands for MPI's functions in a process that may load an MPI later, or never.
 *
 * The adapter cannot be preloaded there: it needs its MPI, which would then take the place of any other. A gate finds
 * out on its first call where the call would have gone, and leads to the adapter only if that is the adapter's MPI.
 * The text that includes this one lists that MPI's files, and has a GATE(symbol) for each wrapper. */
#include <dlfcn.h>

#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

struct gate {
    void *target; /* at first the code that calls rsinst_open_gate */
    const char *symbol;
};

extern const char rsinst_gate_adapter[];
extern const char *const rsinst_gate_libraries[];
void *rsinst_open_gate(struct gate *gate, const void *caller);

#pragma GCC visibility pop

/* MPI passes only integers and pointers, so only those registers are saved. */
#if defined(__x86_64__)
#define JUMP "endbr64; leaq 1f(%rip), %r11; jmpq *(%r11);"
__asm__(".pushsection .text; first_call: .cfi_startproc; endbr64\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; pushq %\\r; .cfi_adjust_cfa_offset 8; .endr\n"
        "movq %r11, %rdi; movq 56(%rsp), %rsi; call rsinst_open_gate; movq %rax, %r11\n"
        ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi; popq %\\r; .cfi_adjust_cfa_offset -8; .endr\n"
        "jmpq *%r11; .cfi_endproc; .popsection");
#elif defined(__aarch64__)
#define JUMP "hint 34; adrp x16, 1f; add x16, x16, :lo12:1f; ldr x17, [x16]; br x17;"
__asm__(".pushsection .text; .balign 4; first_call: .cfi_startproc; hint 34\n"
        "stp x29, x30, [sp, -80]!; .cfi_def_cfa_offset 80; .cfi_offset 29, -80; .cfi_offset 30, -72\n"
        "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]\n"
        "mov x0, x16; mov x1, x30; bl rsinst_open_gate; mov x17, x0\n"
        "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]\n"
        "ldp x29, x30, [sp], 80; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30\n"
        "br x17; .cfi_endproc; .popsection");
#endif

#ifdef JUMP
#define GATE(symbol)                                                                                                   \
    __asm__(".pushsection .text; .balign 4; .globl " #symbol "; .type " #symbol ", %function\n" #symbol                \
            ": .cfi_startproc;" JUMP ".cfi_endproc; .popsection\n"                                                     \
            ".pushsection .data; .balign 8; 1: .quad first_call, 2f; 2: .asciz \"" #symbol "\"; .popsection")
#else
#define GATE(symbol) _Static_assert(true, #symbol)
#endif

/* A handle for the library that holds an address, or null. */
static void *library_at(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *defined_in(void *library, const struct gate *gate)
{
    if (!library)
        return NULL;
    void *definition = dlsym(library, gate->symbol);
    dlclose(library);
    Dl_info own, found;
    bool is_gate = dladdr(gate, &own) && dladdr(definition, &found) && own.dli_fbase == found.dli_fbase;
    return is_gate ? NULL : definition;
}

/* A plug-in's libraries are searched after the global ones. After a tail call the caller tells nothing, but then the
 * library of an earlier call will do. */
static void *real_definition(const struct gate *gate, const void *caller)
{
    static const void *_Atomic latest;
    void *real = dlsym(RTLD_NEXT, gate->symbol);
    real = real ? real : defined_in(library_at(caller), gate);
    real = real ? real : defined_in(library_at(latest), gate);
    for (const char *const *path = rsinst_gate_libraries; !real && *path; path++)
        real = defined_in(dlopen(*path, RTLD_LAZY | RTLD_NOLOAD), gate);
    if (real)
        latest = real;
    return real;
}

/* The handle stays open, since the gate will lead into that library for good. */
static bool is_in_expected_mpi(const void *function)
{
    const void *library = library_at(function);
    for (const char *const *path = rsinst_gate_libraries; library && *path; path++)
        if (dlopen(*path, RTLD_LAZY | RTLD_NOLOAD) == library)
            return true;
    return false;
}

static void *wrapper_for(const struct gate *gate)
{
    Dl_info own;
    if (!dladdr(gate, &own))
        return NULL;
    char buffer[PATH_MAX];
    struct text path = TEXT_IN(buffer);
    rsinst_append_bytes(&path, own.dli_fname, (size_t)(rsinst_after_last(own.dli_fname, '/') - own.dli_fname));
    APPEND(&path, rsinst_gate_adapter);
    void *adapter = dlopen(buffer, RTLD_NOW | RTLD_LOCAL);
    return adapter ? dlsym(adapter, gate->symbol) : NULL;
}

static void warn_of(const void *function)
{
    static _Atomic bool has_warned;
    Dl_info found;
    if (has_warned || !dladdr(function, &found))
        return;
    has_warned = true;
    WARN("MPI calls into ", found.dli_fname, " are not measured, because the wrappers are for ",
         rsinst_gate_libraries[0], "; set MPICC to the compiler of the program's MPI");
}

/* For a program that took the gate for a sign of MPI. */
static int fail(void)
{
    return -1;
}

void *rsinst_open_gate(struct gate *gate, const void *caller)
{
    int saved = errno;
    void *target = real_definition(gate, caller);
    if (target) {
        bool is_expected = is_in_expected_mpi(target), is_measured = rsinst_measuring();
        void *wrapper = is_expected && is_measured ? wrapper_for(gate) : NULL;
        if (is_measured && !wrapper)
            warn_of(target);
        target = wrapper ? wrapper : target;
        __atomic_store_n(&gate->target, target, __ATOMIC_RELEASE);
    }
    /* The program must not find our failed searches. */
    dlerror();
    errno = saved;
    return target ? target : (void *)fail;
}

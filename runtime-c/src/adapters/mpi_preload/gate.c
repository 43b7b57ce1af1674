/* The gates, and where each leads. */
#include "adapters/mpi_preload/gate.h"

#include <dlfcn.h>

#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

/* The assembly below has these numbers, and the size of a gate. */
enum { GATES = 16384, CODE_SIZE = 16 };

struct gate {
    void *target; /* at first the code that calls rsinst_open_gate */
    void **lazy_slot;
    void *original; /* what the slot held */
    const char *symbol;
};

#pragma GCC visibility push(hidden)

/* The first ones are shared by all bound references to one symbol, whose addresses thus stay equal. */
struct gate rsinst_gates[GATES];
extern char rsinst_gate_code[], rsinst_gate_first_call[];
void *rsinst_open_gate(struct gate *gate);

#pragma GCC visibility pop

/* MPI passes only integers and pointers, so only those registers are saved. */
#if defined(__x86_64__)
#define JUMP "endbr64; leaq rsinst_gates + .Loffset(%rip), %r11; jmpq *(%r11)"
__asm__(".pushsection .text; rsinst_gate_first_call: .cfi_startproc; endbr64\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; pushq %\\r; .cfi_adjust_cfa_offset 8; .endr\n"
        "movq %r11, %rdi; call rsinst_open_gate; movq %rax, %r11\n"
        ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi; popq %\\r; .cfi_adjust_cfa_offset -8; .endr\n"
        "jmpq *%r11; .cfi_endproc; .popsection");
#else
#define JUMP "adrp x16, rsinst_gates + .Loffset; add x16, x16, :lo12:rsinst_gates + .Loffset; ldr x17, [x16]; br x17"
/* The loader's code for a lazy slot finds the slot's address in x16. */
__asm__(".pushsection .text; .balign 4; rsinst_gate_first_call: .cfi_startproc\n"
        "stp x29, x30, [sp, -96]!; .cfi_def_cfa_offset 96; .cfi_offset 29, -96; .cfi_offset 30, -88\n"
        "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]\n"
        "mov x0, x16; ldr x16, [x16, 8]; str x16, [sp, 80]; bl rsinst_open_gate; mov x17, x0; ldr x16, [sp, 80]\n"
        "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]\n"
        "ldp x29, x30, [sp], 96; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30\n"
        "br x17; .cfi_endproc; .popsection");
#endif

__asm__(".pushsection .text; .balign 16; rsinst_gate_code: .cfi_startproc; .set .Loffset, 0\n"
        ".rept 16384; .balign 16; " JUMP "; .set .Loffset, .Loffset + 32; .endr\n"
        ".cfi_endproc; .popsection");

void *rsinst_gate_for(size_t symbol, void **slot, bool is_lazy)
{
    static size_t unshared;
    if ((uintptr_t)*slot - (uintptr_t)rsinst_gate_code < (size_t)GATES * CODE_SIZE)
        return NULL;
    bool is_shared = !is_lazy && (!rsinst_gates[symbol].original || rsinst_gates[symbol].original == *slot);
    size_t index = is_shared ? symbol : rsinst_gate_symbol_count + unshared++;
    if (index == GATES)
        WARN("some MPI calls are not measured, because libraries that use MPI were loaded too often");
    if (index >= GATES)
        return NULL;
    if (!rsinst_gates[index].target)
        rsinst_gates[index] =
            (struct gate){rsinst_gate_first_call, is_lazy ? slot : NULL, *slot, rsinst_gate_symbols[symbol]};
    return rsinst_gate_code + index * CODE_SIZE;
}

/* A handle for the library that holds an address, or null. */
static void *library_at(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static void *defined_in(void *library, const char *symbol)
{
    void *definition = library ? dlsym(library, symbol) : NULL;
    if (library)
        dlclose(library);
    return definition;
}

/* What the loader would bind a lazy slot to, or null where that depends on how its library was opened. */
static void *lazy_definition(const struct gate *gate)
{
    void *global = dlsym(RTLD_DEFAULT, gate->symbol), *local = defined_in(library_at(gate->lazy_slot), gate->symbol);
    /* A program that takes a function's address may offer its own stub as the function. */
    Dl_info user, found;
    if (dladdr(gate->lazy_slot, &user) && dladdr(global, &found) && user.dli_fbase == found.dli_fbase)
        global = dlsym(RTLD_NEXT, gate->symbol);
    if (global && local && global != local)
        return NULL;
    void *real = global ? global : local;
    /* A library may leave it to the plug-in that uses it to bring the MPI. */
    for (const char *const *path = rsinst_gate_libraries; !real && *path; path++)
        real = defined_in(dlopen(*path, RTLD_LAZY | RTLD_NOLOAD), gate->symbol);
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
    /* A program's own wrappers, or its stubs for running without MPI, are no MPI. */
    if (has_warned || !dladdr(function, &found) || !defined_in(library_at(function), "PMPI_Finalize"))
        return;
    has_warned = true;
    WARN("MPI calls into ", found.dli_fname, " are not measured, because the wrappers are for ",
         rsinst_gate_libraries[0], "; set MPICC to the compiler of the program's MPI");
}

void *rsinst_open_gate(struct gate *gate)
{
    int saved = errno;
    void *real = gate->lazy_slot ? lazy_definition(gate) : gate->original, *wrapper = NULL;
    if (real && rsinst_measuring()) {
        wrapper = is_in_expected_mpi(real) ? wrapper_for(gate) : NULL;
        if (!wrapper)
            warn_of(real);
    }
    /* What a lazy slot held calls the loader, which then binds the slot past the gate. */
    if (wrapper || !gate->lazy_slot)
        __atomic_store_n(&gate->target, wrapper ? wrapper : real, __ATOMIC_RELEASE);
    /* The program must not find our failed searches. */
    dlerror();
    errno = saved;
    return wrapper ? wrapper : gate->original;
}

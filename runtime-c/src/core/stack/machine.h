/* The registers that unwinding needs, by their DWARF numbers, and reads of memory that may not be there. */
#ifndef RSINST_STACK_MACHINE_H
#define RSINST_STACK_MACHINE_H

#include <ucontext.h>

#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

/* BASE is the one register besides SP and FP from which functions find their frames across a call. */
#if defined(__aarch64__)
enum { REGISTER_BASE = 19, REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_COUNT = 32 };
#else
enum { REGISTER_BASE = 3, REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };
#endif

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define TRACKED_REGISTERS (REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_FP) | REGISTER_BIT(REGISTER_BASE))

/* The state of one frame. */
struct cursor {
    uint64_t pc;
    bool is_interrupted; /* pc is the next instruction to run, and no return address */
    uint64_t known;      /* a bit for each register */
    uint64_t registers[REGISTER_COUNT];
    /* Stack that is known to be readable. */
    uint64_t low;
    uint64_t high;
};

/* Makes the readable stack include the word at an address, if it can be read. */
bool rsinst_widen_stack(struct cursor *cursor, uint64_t address);

static inline bool rsinst_read_stack(struct cursor *cursor, uint64_t address, uint64_t *word)
{
    bool is_known = address >= cursor->low && address < cursor->high;
    if (UNLIKELY(address % sizeof *word != 0 || (!is_known && !rsinst_widen_stack(cursor, address))))
        return false;
    *word = *(const uint64_t *)rsinst_at(address);
    return true;
}

/* Sets the cursor to the code that a signal interrupted. */
void rsinst_cursor_from_context(struct cursor *cursor, const ucontext_t *context);

/* Sets the cursor to this place in the calling function, which must not return while the cursor is in use. */
static inline __attribute__((always_inline)) void rsinst_cursor_here(struct cursor *cursor)
{
    uint64_t *registers = cursor->registers;
#if defined(__x86_64__)
    __asm__ volatile("movq %%rsp, %0\n\tmovq %%rbp, %1\n\tmovq %%rbx, %2\n\tleaq 0(%%rip), %%rax\n\tmovq %%rax, %3"
                     : "=m"(registers[REGISTER_SP]), "=m"(registers[REGISTER_FP]), "=m"(registers[REGISTER_BASE]),
                       "=m"(cursor->pc)
                     :
                     : "rax");
#elif defined(__aarch64__)
    __asm__ volatile("mov x9, sp\n\tstr x9, %0\n\tstr x29, %1\n\tstr x19, %2\n\tadr x9, .\n\tstr x9, %3"
                     : "=m"(registers[REGISTER_SP]), "=m"(registers[REGISTER_FP]), "=m"(registers[REGISTER_BASE]),
                       "=m"(cursor->pc)
                     :
                     : "x9");
#else
    cursor->pc = registers[REGISTER_SP] = 0;
#endif
    cursor->known = TRACKED_REGISTERS;
    cursor->is_interrupted = true;
}

#pragma GCC visibility pop

#endif

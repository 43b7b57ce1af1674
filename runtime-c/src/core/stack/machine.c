/* Guarded reads of memory, and the registers of interrupted code. */
#include "core/stack/machine.h"

/* A larger gap is taken for a step to another stack. */
enum { LARGEST_GAP = 64 * PAGE };

bool rsinst_is_readable(uint64_t address)
{
    /* The kernel reads the set before it finds the request invalid. No sandbox forbids this call. */
    return address >= PAGE && SYSTEM(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

static bool are_readable(uint64_t low, uint64_t high)
{
    if (high - low > LARGEST_GAP)
        return false;
    while (low < high && rsinst_is_readable(low))
        low += PAGE;
    return low == high;
}

bool rsinst_widen_stack(struct cursor *cursor, uint64_t address)
{
    uint64_t low = address / PAGE * PAGE, high = low + PAGE;
    if (!rsinst_is_readable(low))
        return false;
    if (low >= cursor->high && are_readable(cursor->high, low))
        low = cursor->low;
    else if (high <= cursor->low && are_readable(high, cursor->low))
        high = cursor->high;
    cursor->low = low;
    cursor->high = high;
    return true;
}

void rsinst_cursor_from_context(struct cursor *cursor, const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
#if defined(__x86_64__)
    static const uint8_t places[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        cursor->registers[i] = (uint64_t)machine->gregs[places[i]];
    cursor->pc = (uint64_t)machine->gregs[REG_RIP];
#elif defined(__aarch64__)
    for (unsigned i = 0; i < REGISTER_SP; i++)
        cursor->registers[i] = machine->regs[i];
    cursor->registers[REGISTER_SP] = machine->sp;
    cursor->pc = machine->pc;
#else
    (void)machine;
    cursor->pc = cursor->registers[REGISTER_SP] = 0;
#endif
    cursor->known = REGISTER_BIT(REGISTER_COUNT) - 1;
    cursor->is_interrupted = true;
}

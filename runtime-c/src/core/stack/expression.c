/* The DWARF expressions that call frame information uses: for linkage tables, signal frames and realigned stacks. */
#include "core/stack/eh_frame.h"

enum operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* unsigned and signed in turn, of 1, 2, 4 and 8 bytes */
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
};

enum { STACK_SIZE = 8 };

struct evaluation {
    struct bytes code;
    struct cursor *cursor;
    uint64_t stack[STACK_SIZE];
    unsigned count;
};

static void push(struct evaluation *state, uint64_t value)
{
    if (!(state->code.is_bad |= state->count == STACK_SIZE))
        state->stack[state->count++] = value;
}

static uint64_t pop(struct evaluation *state)
{
    return (state->code.is_bad |= state->count == 0) ? 0 : state->stack[--state->count];
}

static uint64_t register_plus_offset(struct evaluation *state, uint64_t number)
{
    uint64_t offset = (uint64_t)rsinst_take_sleb(&state->code);
#if defined(__x86_64__)
    if (number == REGISTER_RETURN)
        return state->cursor->pc + offset;
#endif
    state->code.is_bad |= number >= REGISTER_COUNT || !(state->cursor->known & REGISTER_BIT(number));
    return state->code.is_bad ? 0 : state->cursor->registers[number] + offset;
}

static uint64_t combine(struct evaluation *state, unsigned operation)
{
    uint64_t right = pop(state), left = pop(state);
    switch (operation) {
    case OP_AND:
        return left & right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_OR:
        return left | right;
    case OP_PLUS:
        return left + right;
    case OP_SHL:
        return left << right % 64;
    case OP_SHR:
        return left >> right % 64;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    default:
        state->code.is_bad = true;
        return 0;
    }
}

/* What an operation pushes. */
static uint64_t result_of(struct evaluation *state, unsigned operation)
{
    struct bytes *code = &state->code;
    if (operation >= OP_LIT0 && operation <= OP_LIT31)
        return operation - OP_LIT0;
    if (operation >= OP_BREG0 && operation <= OP_BREG31)
        return register_plus_offset(state, operation - OP_BREG0);
    if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        unsigned size = 1U << (operation - OP_CONST1U) / 2;
        return operation % 2 ? (uint64_t)rsinst_take_signed(code, size) : rsinst_take_unsigned(code, size);
    }
    uint64_t value = 0;
    switch (operation) {
    case OP_DEREF:
        value = pop(state);
        code->is_bad |= !rsinst_read_stack(state->cursor, value, &value);
        return value;
    case OP_CONSTU:
        return rsinst_take_uleb(code);
    case OP_CONSTS:
        return (uint64_t)rsinst_take_sleb(code);
    case OP_DUP:
        value = pop(state);
        push(state, value);
        return value;
    case OP_PLUS_UCONST:
        value = pop(state);
        return value + rsinst_take_uleb(code);
    case OP_BREGX:
        return register_plus_offset(state, rsinst_take_uleb(code));
    default:
        return combine(state, operation);
    }
}

bool rsinst_evaluate(const struct rule *rule, struct cursor *cursor, uint64_t first, uint64_t *result)
{
    uint64_t start = (uint64_t)rule->value;
    struct evaluation state = {{start, start + rule->size, false}, cursor, {first}, 1};
    while (rsinst_has_bytes(&state.code)) {
        unsigned operation = (unsigned)rsinst_take_unsigned(&state.code, 1);
        if (operation == OP_DROP)
            pop(&state);
        else
            push(&state, result_of(&state, operation));
    }
    *result = pop(&state);
    return !state.code.is_bad;
}

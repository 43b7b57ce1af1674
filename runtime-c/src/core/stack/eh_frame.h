/* The call frame information of .eh_frame (DWARF 5, section 6.4, with the extensions of the Linux Standard Base). */
#ifndef RSINST_STACK_EH_FRAME_H
#define RSINST_STACK_EH_FRAME_H

#include "core/stack/bytes.h"

#pragma GCC visibility push(hidden)

/* Where the caller's value of a register is. The CFA is the caller's stack pointer before the call. */
enum rule_kind {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_OFFSET, /* from the CFA */
    RULE_IS_OFFSET,
    RULE_IN_REGISTER, /* plus the offset */
    RULE_AT_EXPRESSION,
    RULE_IS_EXPRESSION,
};

struct rule {
    uint8_t kind;
    uint8_t source; /* a register */
    uint32_t size;  /* of an expression */
    int64_t value;  /* an offset, or the address of an expression */
};

/* The rules at one address. */
struct row {
    struct rule cfa;
    struct rule registers[REGISTER_COUNT];
    bool is_signal_frame;
};

enum { MOST_REMEMBERED_ROWS = 8 };

/* The result of a search, and its working space, which is too large for the stack of a signal handler. */
struct row_search {
    uint64_t function;
    struct row row;
    struct row initial;
    struct row remembered[MOST_REMEMBERED_ROWS];
};

/* A module's .eh_frame_hdr, and the loaded segment that holds it and .eh_frame. */
struct unwind_tables {
    uint64_t header;
    uint64_t low;
    uint64_t high;
};

/* Finds the start of the function that holds an address, and the rules there. */
bool rsinst_find_row(const struct unwind_tables *tables, uint64_t address, struct row_search *search);

/* Evaluates a rule's expression, with `first` on its stack. */
bool rsinst_evaluate(const struct rule *rule, struct cursor *cursor, uint64_t first, uint64_t *result);

#pragma GCC visibility pop

#endif

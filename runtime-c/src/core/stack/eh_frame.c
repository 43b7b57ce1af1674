/* Finds a function's entry in .eh_frame, and runs its instructions up to an address. */
#include "core/stack/eh_frame.h"

enum {
    POINTER_FORMAT = 0x0f,
    POINTER_ULEB = 0x01,
    POINTER_SIGNED = 0x08,
    POINTER_SLEB = 0x09,
    POINTER_BASE = 0x70,
    POINTER_PC_RELATIVE = 0x10,
    /* Four signed bytes from the start of .eh_frame_hdr, which is what every linker writes. */
    TABLE_ENCODING = 0x3b,
};

enum instruction {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE,
    /* These hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* What a common information entry says. */
struct common {
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    unsigned encoding;
    bool has_augmentation;
    bool is_signal_frame;
    struct bytes instructions;
};

struct interpreter {
    const struct common *common;
    struct row_search *search;
    struct bytes code;
    uint64_t location;
    unsigned remembered;
};

static uint64_t take_pointer(struct bytes *bytes, unsigned encoding)
{
    static const uint8_t sizes[] = {8, 0, 2, 4, 8, 0, 0, 0};
    uint64_t base = (encoding & POINTER_BASE) == POINTER_PC_RELATIVE ? bytes->next : 0;
    unsigned format = encoding & POINTER_FORMAT, size = sizes[format % POINTER_SIGNED];
    if (format == POINTER_ULEB || format == POINTER_SLEB)
        return base + (format == POINTER_ULEB ? rsinst_take_uleb(bytes) : (uint64_t)rsinst_take_sleb(bytes));
    bytes->is_bad |= size == 0;
    if (bytes->is_bad)
        return 0;
    return base +
           (format & POINTER_SIGNED ? (uint64_t)rsinst_take_signed(bytes, size) : rsinst_take_unsigned(bytes, size));
}

static struct bytes bytes_from(const struct unwind_tables *tables, uint64_t address)
{
    return (struct bytes){address, tables->high, address < tables->low || address >= tables->high};
}

static struct bytes entry_at(const struct unwind_tables *tables, uint64_t address)
{
    struct bytes bytes = bytes_from(tables, address);
    uint64_t size = rsinst_take_unsigned(&bytes, 4);
    return rsinst_take_bytes(&bytes, size);
}

/* The entry of the last function that starts at or before an address. */
static struct bytes search_table(const struct unwind_tables *tables, uint64_t address)
{
    struct bytes header = bytes_from(tables, tables->header);
    uint64_t version = rsinst_take_unsigned(&header, 1);
    unsigned start_encoding = (unsigned)rsinst_take_unsigned(&header, 1);
    unsigned count_encoding = (unsigned)rsinst_take_unsigned(&header, 1);
    uint64_t table_encoding = rsinst_take_unsigned(&header, 1);
    take_pointer(&header, start_encoding);
    uint64_t count = (uint32_t)take_pointer(&header, count_encoding);
    struct bytes table = rsinst_take_bytes(&header, count * 2 * sizeof(int32_t));
    if (table.is_bad || version != 1 || table_encoding != TABLE_ENCODING || count == 0)
        return (struct bytes){.is_bad = true};

    const int32_t(*pairs)[2] = rsinst_at(table.next);
    uint64_t first = 0;
    for (uint64_t end = count; end - first > 1;) {
        uint64_t middle = (first + end) / 2;
        if (tables->header + (uint64_t)pairs[middle][0] <= address)
            first = middle;
        else
            end = middle;
    }
    return entry_at(tables, tables->header + (uint64_t)pairs[first][1]);
}

static void read_augmentation(struct bytes letters, struct bytes data, struct common *common)
{
    for (uint64_t letter; (letter = rsinst_take_unsigned(&letters, 1));) {
        if (letter == 'R')
            common->encoding = (unsigned)rsinst_take_unsigned(&data, 1);
        else if (letter == 'P')
            take_pointer(&data, (unsigned)rsinst_take_unsigned(&data, 1));
        else if (letter == 'L')
            rsinst_take_unsigned(&data, 1);
        else if (letter == 'S')
            common->is_signal_frame = true;
    }
}

static bool read_common(struct bytes entry, struct common *common)
{
    uint64_t id = rsinst_take_unsigned(&entry, 4), version = rsinst_take_unsigned(&entry, 1);
    struct bytes letters = entry;
    while (rsinst_take_unsigned(&entry, 1))
        continue;
    *common = (struct common){.has_augmentation = rsinst_take_unsigned(&letters, 1) == 'z'};
    common->code_factor = rsinst_take_uleb(&entry);
    common->data_factor = rsinst_take_sleb(&entry);
    common->return_register = version == 1 ? rsinst_take_unsigned(&entry, 1) : rsinst_take_uleb(&entry);
    if (common->has_augmentation) {
        uint64_t size = rsinst_take_uleb(&entry);
        read_augmentation(letters, rsinst_take_bytes(&entry, size), common);
    }
    common->instructions = entry;
    return !entry.is_bad && id == 0 && (version == 1 || version == 3) && common->return_register < REGISTER_COUNT;
}

static struct rule take_expression(struct bytes *code, enum rule_kind kind)
{
    uint64_t size = rsinst_take_uleb(code);
    return (struct rule){(uint8_t)kind, 0, (uint32_t)size, (int64_t)rsinst_take_bytes(code, size).next};
}

static uint8_t take_register(struct bytes *code)
{
    uint64_t number = rsinst_take_uleb(code);
    return number < REGISTER_COUNT ? (uint8_t)number : REGISTER_COUNT;
}

static int64_t take_offset(struct interpreter *state, bool is_signed)
{
    uint64_t factored = is_signed ? (uint64_t)rsinst_take_sleb(&state->code) : rsinst_take_uleb(&state->code);
    return (int64_t)(factored * (uint64_t)state->common->data_factor);
}

/* Runs an instruction that sets the rule of a register. Those of vector registers are read and dropped. */
static void set_rule(struct interpreter *state, enum instruction instruction, unsigned number)
{
    struct rule rule = {.kind = RULE_SAME};
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        rule = (struct rule){RULE_AT_OFFSET, .value = take_offset(state, instruction == CFA_OFFSET_EXTENDED_SF)};
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        rule = (struct rule){RULE_IS_OFFSET, .value = take_offset(state, instruction == CFA_VAL_OFFSET_SF)};
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        rule = take_expression(&state->code, instruction == CFA_EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION);
        break;
    case CFA_REGISTER:
        rule = (struct rule){RULE_IN_REGISTER, .source = take_register(&state->code)};
        break;
    case CFA_RESTORE_EXTENDED:
        rule = number < REGISTER_COUNT ? state->search->initial.registers[number] : rule;
        break;
    case CFA_UNDEFINED:
        rule.kind = RULE_UNDEFINED;
        break;
    default:
        state->code.is_bad |= instruction != CFA_SAME_VALUE;
    }
    if (number < REGISTER_COUNT)
        state->search->row.registers[number] = rule;
}

static void run_extended(struct interpreter *state, enum instruction instruction)
{
    struct bytes *code = &state->code;
    struct row *row = &state->search->row;
    switch (instruction) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* every return address is stripped of its signature */
        break;
    case CFA_GNU_ARGS_SIZE:
        rsinst_take_uleb(code);
        break;
    case CFA_SET_LOC:
        state->location = take_pointer(code, state->common->encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->location +=
            rsinst_take_unsigned(code, 1U << (instruction - CFA_ADVANCE_LOC1)) * state->common->code_factor;
        break;
    case CFA_REMEMBER_STATE:
        if (!(code->is_bad |= state->remembered == MOST_REMEMBERED_ROWS))
            state->search->remembered[state->remembered++] = *row;
        break;
    case CFA_RESTORE_STATE:
        if (!(code->is_bad |= state->remembered == 0))
            *row = state->search->remembered[--state->remembered];
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
        row->cfa = (struct rule){RULE_IN_REGISTER, .source = take_register(code)};
        row->cfa.value = instruction == CFA_DEF_CFA ? (int64_t)rsinst_take_uleb(code) : take_offset(state, true);
        break;
    case CFA_DEF_CFA_REGISTER:
        row->cfa.kind = RULE_IN_REGISTER;
        row->cfa.source = take_register(code);
        break;
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        code->is_bad |= row->cfa.kind != RULE_IN_REGISTER;
        row->cfa.value = instruction == CFA_DEF_CFA_OFFSET ? (int64_t)rsinst_take_uleb(code) : take_offset(state, true);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        row->cfa = take_expression(code, RULE_IS_EXPRESSION);
        break;
    default:
        set_rule(state, instruction, take_register(code));
    }
}

static bool run(struct interpreter *state, struct bytes code, uint64_t address)
{
    for (state->code = code; rsinst_has_bytes(&state->code) && state->location <= address;) {
        unsigned byte = (unsigned)rsinst_take_unsigned(&state->code, 1), operand = byte % CFA_ADVANCE_LOC;
        if (byte >= CFA_RESTORE)
            set_rule(state, CFA_RESTORE_EXTENDED, operand);
        else if (byte >= CFA_OFFSET)
            set_rule(state, CFA_OFFSET_EXTENDED, operand);
        else if (byte >= CFA_ADVANCE_LOC)
            state->location += operand * state->common->code_factor;
        else
            run_extended(state, (enum instruction)byte);
    }
    return !state->code.is_bad;
}

bool rsinst_find_row(const struct unwind_tables *tables, uint64_t address, struct row_search *search)
{
    struct bytes entry = search_table(tables, address);
    uint64_t here = entry.next, distance = rsinst_take_unsigned(&entry, 4);
    struct common common;
    if (entry.is_bad || !read_common(entry_at(tables, here - distance), &common))
        return false;
    uint64_t start = take_pointer(&entry, common.encoding);
    uint64_t size = take_pointer(&entry, common.encoding & POINTER_FORMAT);
    if (common.has_augmentation)
        rsinst_take_bytes(&entry, rsinst_take_uleb(&entry));
    if (entry.is_bad || address - start >= size)
        return false;

    search->function = start;
    search->row = (struct row){.cfa.kind = RULE_UNDEFINED, .is_signal_frame = common.is_signal_frame};
    struct interpreter state = {.common = &common, .search = search, .location = start};
    if (!run(&state, common.instructions, address))
        return false;
    search->initial = search->row;
    if (!run(&state, entry, address))
        return false;
    struct rule *returns = &search->row.registers[REGISTER_RETURN];
    *returns = search->row.registers[common.return_register];
    if (returns->kind == RULE_SAME)
        *returns = (struct rule){RULE_IN_REGISTER, .source = (uint8_t)common.return_register};
    return true;
}

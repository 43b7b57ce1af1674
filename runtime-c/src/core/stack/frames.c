/* The table of the addresses that have been seen on a stack, each with its rules in the shortest form. */
#include "core/stack/stacks.h"
#include "rsinst_text.h"

enum { FIRST_SLOTS = 512 };

struct region *rsinst_unlisted_region(const char *record)
{
    size_t size = rsinst_length(record) + 1;
    struct region *region = rsinst_allocate(sizeof *region + size);
    if (region) {
        rsinst_copy(region + 1, record, size);
        region->text = (const char *)(region + 1);
    }
    return region;
}

static void place(struct frame_table *table, const struct frame *frame)
{
    size_t slot = rsinst_first_slot(rsinst_at(frame->address), NULL);
    while (table->slots[slot & table->mask])
        slot++;
    table->count++;
    __atomic_store_n(&table->slots[slot & table->mask], frame, __ATOMIC_RELEASE);
}

static bool make_room(struct stacks *stacks)
{
    const struct frame_table *old = stacks->frames;
    if (old && old->count < old->mask / 2)
        return true;
    size_t slots = old ? 4 * (old->mask + 1) : FIRST_SLOTS;
    struct frame_table *table = rsinst_allocate(sizeof *table + slots * sizeof(const struct frame *));
    if (!table)
        return false;
    table->mask = slots - 1;
    for (size_t slot = 0; old && slot <= old->mask; slot++)
        if (old->slots[slot])
            place(table, old->slots[slot]);
    __atomic_store_n(&stacks->frames, table, __ATOMIC_RELEASE);
    return true;
}

static bool start(struct stacks *stacks)
{
    stacks->keeps_recursion = rsinst_choice(SETTING_RECURSION) == RECURSION_KEEP;
    stacks->is_flat = rsinst_choice(SETTING_STACKS) == STACKS_FLAT;
    stacks->incomplete.region = rsinst_unlisted_region(RSINST_RECORD("frame", "incomplete", "0", ""));
    stacks->unknown.region = rsinst_unlisted_region(RSINST_RECORD("frame", "unknown", "0", ""));
    stacks->unknown.step = STEP_GUESSED;
    return stacks->incomplete.region && stacks->unknown.region && make_room(stacks);
}

void rsinst_rewrite_stacks(struct stacks *stacks, void (*rewrite)(struct stack *stack))
{
    stacks->rewrite = rewrite;
}

struct stacks *rsinst_stacks(void)
{
    static struct stacks *known;
    struct stacks *stacks = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (LIKELY(stacks) || !(stacks = rsinst_shared("stacks", sizeof *stacks)))
        return stacks;
    struct guard guard = rsinst_guard_and_lock();
    if (stacks->frames || start(stacks))
        __atomic_store_n(&known, stacks, __ATOMIC_RELEASE);
    rsinst_unguard(guard);
    return known;
}

static bool shorten_rule(const struct rule *rule, int32_t *offset)
{
    *offset = rule->kind == RULE_AT_OFFSET ? (int32_t)rule->value : 0;
    return rule->kind == RULE_SAME || (*offset != 0 && *offset == rule->value);
}

static bool shorten(const struct row *row, struct frame *frame)
{
    frame->cfa_register = row->cfa.source;
    frame->cfa_offset = (int32_t)row->cfa.value;
    return !row->is_signal_frame && row->cfa.kind == RULE_IN_REGISTER && row->cfa.source < REGISTER_COUNT &&
           frame->cfa_offset == row->cfa.value && row->registers[REGISTER_SP].kind == RULE_SAME &&
           shorten_rule(&row->registers[REGISTER_RETURN], &frame->return_offset) &&
           shorten_rule(&row->registers[REGISTER_FP], &frame->fp_offset) &&
           shorten_rule(&row->registers[REGISTER_BASE], &frame->base_offset);
}

static enum step learn_step(struct stacks *stacks, struct frame *frame)
{
    const struct row *row = &stacks->search.row;
    /* The loader's entry point, which runs the constructors, has no rules. */
    if (!rsinst_find_row(&frame->module->tables, frame->address, &stacks->search))
        return frame->module->is_loader ? STEP_OUTERMOST : STEP_GUESSED;
    frame->function = stacks->search.function;
    frame->is_hidden |= row->is_signal_frame;
#if defined(__aarch64__)
    /* Where the kernel gives rules for its signal frame, they restore only two registers. */
    if (row->is_signal_frame)
        return STEP_FROM_SIGNAL;
#endif
    if (row->registers[REGISTER_RETURN].kind == RULE_UNDEFINED)
        return STEP_OUTERMOST;
    if (shorten(row, frame))
        return STEP_SIMPLE;
    struct row *copy = rsinst_allocate(sizeof *copy);
    if (!copy)
        return STEP_GUESSED;
    *copy = *row;
    frame->row = copy;
    return STEP_BY_ROW;
}

/* Makes the frame's record (spec/profile-format.md). */
static struct region *describe(struct stacks *stacks, const struct frame *frame)
{
    const struct module *module = frame->module;
    struct text record = TEXT_IN(stacks->record);
    APPEND(&record, "@rsinst1|frame|code|");
    rsinst_append_number(&record, frame->address - module->bias, 16);
    APPEND(&record, "|");
    rsinst_append_number(&record, frame->function - module->bias, 16);
    APPEND(&record, "|");
    rsinst_append_number(&record, module->key, 16);
    APPEND(&record, "|0|0|;");
    return rsinst_unlisted_region(stacks->record);
}

static const struct frame *new_frame(struct stacks *stacks, uint64_t address)
{
    const struct module *module = rsinst_module_at(stacks, address);
    struct frame *frame = module && make_room(stacks) ? rsinst_allocate(sizeof *frame) : NULL;
    if (!frame)
        return NULL;
    *frame = (struct frame){.address = address, .module = module, .function = address, .is_hidden = module->is_own};
    frame->step = (uint8_t)learn_step(stacks, frame);
    if (!frame->is_hidden && !(frame->region = describe(stacks, frame)))
        return NULL;
    place(stacks->frames, frame);
    return frame;
}

const struct frame *rsinst_add_frame(struct stacks *stacks, uint64_t address)
{
    struct guard guard = rsinst_guard_and_lock();
    const struct frame *frame = rsinst_known_frame(stacks, address, NULL);
    frame = frame ? frame : new_frame(stacks, address);
    rsinst_unguard(guard);
    return frame;
}

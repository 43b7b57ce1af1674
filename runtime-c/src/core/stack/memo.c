/* Remembers the stacks on which a thread has been, since walking one costs far more than an allocation.
 *
 * A walk follows from the stack pointer and from the words that it reads. While those are the same, so is its result,
 * and comparing them needs no look-up. */
#include "core/stack/stacks.h"
#include "rsinst_stack.h"

/* Most threads and call paths allocate too seldom to be worth it. */
enum { SET_BITS = 8, WAYS = 4, MOST_WORDS = 128, AFTER_CALLS = 256, AFTER_VISITS = 2 };

/* What a walk starts from. */
struct origin {
    uint64_t sp;
    const rsinst_site *site;
    const struct rsinst_node *open;
    uint64_t loads;
};

struct entry {
    struct origin origin;
    struct node_record *owner;
    /* Registers of the innermost frame that the walk has used; 0 if it has not. */
    uint64_t fp;
    uint64_t base;
    size_t count;
    struct word {
        uint64_t address;
        uint64_t value;
    } words[MOST_WORDS];
};

struct memo {
    struct set {
        uint32_t tags[WAYS];
        uint32_t next;
    } sets[1 << SET_BITS];
    struct entry entries[1 << SET_BITS][WAYS];
};

static __thread struct memo *memo;
static __thread unsigned calls;
static pthread_key_t end_key;
static bool has_end_key;

/* Other code may lie at the same addresses once the loader has been at work. */
static uint64_t loads;

void rsinst_forget_stacks(void)
{
    __atomic_fetch_add(&loads, 1, __ATOMIC_RELAXED);
}

static void end_thread(void *own)
{
    memo = NULL;
    SYSTEM(munmap, own, sizeof *memo);
}

void rsinst_memos_start(void)
{
    has_end_key = pthread_key_create(&end_key, end_thread) == 0;
}

static void count_call(void)
{
    if (calls > AFTER_CALLS || ++calls <= AFTER_CALLS || !has_end_key)
        return;
    memo = rsinst_map(sizeof *memo, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_setspecific(end_key, memo);
}

static uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)rsinst_at(address);
}

/* From the inside out, so that no word is read that a walk would not read. */
static bool matches(const struct entry *entry, struct origin origin, const struct cursor *cursor)
{
    if (entry->origin.sp != origin.sp || entry->origin.site != origin.site || entry->origin.open != origin.open ||
        entry->origin.loads != origin.loads || (entry->fp && entry->fp != cursor->registers[REGISTER_FP]) ||
        (entry->base && entry->base != cursor->registers[REGISTER_BASE]))
        return false;
    for (const struct word *word = entry->words; word < entry->words + entry->count; word++)
        if (word_at(word->address) != word->value)
            return false;
    return true;
}

static uint64_t note_word(struct entry *entry, uint64_t address)
{
    entry->words[entry->count] = (struct word){address, word_at(address)};
    return entry->words[entry->count++].value;
}

/* A register other than the stack pointer, in the frame that a walk has reached. */
struct saved {
    uint64_t address; /* 0 while no frame has saved it */
    uint64_t first_value;
    uint64_t *use; /* where the entry notes that the first value matters */
};

static uint64_t note_register(struct entry *entry, struct saved saved)
{
    return saved.address ? note_word(entry, saved.address) : (*saved.use = saved.first_value);
}

/* Repeats a walk that has just been made, and notes what it reads. Fails unless all its steps are simple. */
static bool note_walk(struct stacks *stacks, struct entry *entry, struct cursor *cursor)
{
    struct saved fp = {0, cursor->registers[REGISTER_FP], &entry->fp};
    struct saved base = {0, cursor->registers[REGISTER_BASE], &entry->base};
    entry->fp = entry->base = entry->count = 0;
    const struct frame *frame = rsinst_known_frame(stacks, cursor->pc, NULL);
    frame = frame ? frame : rsinst_add_frame(stacks, cursor->pc);
    cursor->low = cursor->high = 0;
    for (uint64_t sp = cursor->registers[REGISTER_SP], word; frame && frame->step == STEP_SIMPLE;) {
        if (entry->count + 2 > MOST_WORDS)
            return false;
        if (frame->cfa_register != REGISTER_SP)
            sp = note_register(entry, frame->cfa_register == REGISTER_FP ? fp : base);
        sp += (uint64_t)frame->cfa_offset;
        fp.address = frame->fp_offset ? sp + (uint64_t)frame->fp_offset : fp.address;
        base.address = frame->base_offset ? sp + (uint64_t)frame->base_offset : base.address;
        if (!rsinst_read_stack(cursor, sp + (uint64_t)frame->return_offset, &word))
            return false;
        /* On Arm, the upper bits may hold a signature. */
        uint64_t address = note_word(entry, sp + (uint64_t)frame->return_offset) & ((UINT64_C(1) << 48) - 1);
        if (address == 0)
            return true;
        frame = rsinst_known_frame(stacks, address - 1, frame->module);
    }
    return frame && frame->step == STEP_OUTERMOST;
}

static struct node_record *walk_to_owner(rsinst_site *site, int type)
{
    return rsinst_node_record(rsinst_count_from_stack(site), &end_key, type);
}

__attribute__((noinline)) void *rsinst_record_from_stack(rsinst_site *site, const void *caller, int type)
{
    const struct thread *thread = rsinst_self;
    struct stacks *stacks = rsinst_stacks();
    /* An interpreter's frames change while the stack does not, and an idle worker may have left its team. */
    if (!memo || !thread || !stacks || stacks->rewrite || thread->current->role == NODE_ARRIVAL) {
        count_call();
        return walk_to_owner(site, type);
    }
    struct cursor cursor;
    rsinst_cursor_here(&cursor);
    struct origin origin = {cursor.registers[REGISTER_SP], site, thread->current,
                            __atomic_load_n(&loads, __ATOMIC_RELAXED)};
    uint64_t hash = (origin.sp * 31 + (uintptr_t)caller + (uintptr_t)origin.open) * UINT64_C(0x9e3779b97f4a7c15);
    struct set *set = &memo->sets[hash >> (64 - SET_BITS)];
    struct entry *entries = memo->entries[hash >> (64 - SET_BITS)];
    uint32_t tag = (uint32_t)(hash >> 24) | 1;
    for (unsigned way = 0; way < WAYS; way++) {
        if (set->tags[way] == tag && matches(&entries[way], origin, &cursor)) {
            entries[way].owner->link.parent->visits++;
            return entries[way].owner;
        }
    }

    struct node_record *owner = walk_to_owner(site, type);
    if (owner && owner->link.parent->visits > AFTER_VISITS) {
        unsigned way = set->next++ % WAYS;
        entries[way].origin = origin;
        entries[way].owner = owner;
        set->tags[way] = note_walk(stacks, &entries[way], &cursor) ? tag : 0;
    }
    return owner;
}

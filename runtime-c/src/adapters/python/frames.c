/* Reads the interpreter's frames, and makes a record for each function and line. Safe in signal handlers. */
#include "python.h"
#include "rsinst_text.h"

enum {
    /* The same in all versions. */
    OBJECT_TYPE = 8,
    OBJECT_SIZE = 16,
    TEXT_STATE = 32,
    TEXT_IS_COMPACT = 1 << 5,
    TEXT_IS_ASCII = 1 << 6,
    OWNED_BY_INTERPRETER = 3, /* and above: a frame that marks a call of the evaluator */
    INSTRUCTION_SIZE = 2,

    /* More than is read of any thread state, frame or object. */
    HEAD_SIZE = 136,
    LONGEST_TEXT = 400,
};

/* A trie by key. Nothing is removed, so readers need no lock. */
struct line {
    struct line *children[4];
    uint64_t key;
    struct frame frame;
};

static struct line *lines;

static bool is_readable(struct walk *walk, uint64_t address, size_t size)
{
    if (address < PAGE || address % sizeof address != 0 || address > INT64_MAX)
        return false;
    for (uint64_t page = address / PAGE; page * PAGE < address + size; page++) {
        uint64_t *checked = &walk->readable[page % CHECKED_PAGES];
        if (*checked != page && !rsinst_is_readable(page * PAGE))
            return false;
        *checked = page;
    }
    return true;
}

#define FIELD(type, object, offset) (*(const volatile __typeof__(type) *)rsinst_at((object) + (offset)))

/* The object that a field points to, or 0. Since 3.14 the low bits of a reference are flags. */
static uint64_t follow(struct walk *walk, uint64_t object, unsigned offset)
{
    uint64_t target = FIELD(uint64_t, object, offset) & ~UINT64_C(3);
    return is_readable(walk, target, HEAD_SIZE) ? target : 0;
}

static bool is_marker(uint64_t frame)
{
    unsigned owner = rsinst_python.layout->owner;
    return frame && owner && FIELD(uint8_t, frame, owner) >= OWNED_BY_INTERPRETER;
}

static void skip_markers(struct walk *walk)
{
    enum { MOST_MARKERS = 4 };
    for (int markers = 0; is_marker(walk->frame); markers++)
        walk->frame = markers < MOST_MARKERS ? follow(walk, walk->frame, rsinst_python.layout->previous) : 0;
}

void rsinst_begin_walk(struct walk *walk)
{
    const struct layout *layout = rsinst_python.layout;
    *walk = (struct walk){0};
    uint64_t thread = (uintptr_t)rsinst_python.thread_state();
    if (is_readable(walk, thread, HEAD_SIZE))
        walk->frame = follow(walk, thread, layout->thread_frame);
    if (walk->frame && layout->cframe_frame >= 0)
        walk->frame = follow(walk, walk->frame, (unsigned)layout->cframe_frame);
    skip_markers(walk);
}

bool rsinst_walk_on(struct walk *walk)
{
    const struct layout *layout = rsinst_python.layout;
    uint64_t left = walk->frame;
    walk->frame = follow(walk, left, layout->previous);
    /* Before 3.11, each frame has its own call of the evaluator. */
    bool is_outermost = layout->owner      ? is_marker(walk->frame)
                        : layout->is_entry ? FIELD(uint8_t, left, layout->is_entry)
                                           : true;
    skip_markers(walk);
    return is_outermost || !walk->frame;
}

static void append_as_utf8(struct text *text, uint32_t character)
{
    /* Python keeps the bytes of a file name that are not UTF-8 as these surrogates. */
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    unsigned more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    char bytes[4] = {(char)(is_byte ? character : 0xff80U >> more | character >> 6 * more)};
    for (unsigned i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (more - i) & 0x3f));
    rsinst_append_bytes(text, bytes, more + 1);
}

/* The characters of a string; of a long one, the last. */
struct characters {
    uint64_t address; /* 0 if it is not a string */
    size_t count;
    unsigned size;
};

static struct characters characters_of(struct walk *walk, uint64_t object)
{
    if (!object || FIELD(uint64_t, object, OBJECT_TYPE) != rsinst_python.text_type)
        return (struct characters){0};
    unsigned state = FIELD(uint8_t, object, TEXT_STATE), size = state >> 2 & 7;
    uint64_t count = FIELD(uint64_t, object, OBJECT_SIZE), kept = count < LONGEST_TEXT ? count : LONGEST_TEXT;
    uint64_t start =
        object + (state & TEXT_IS_ASCII ? rsinst_python.layout->ascii_text : rsinst_python.layout->other_text);
    start += (count - kept) * size;
    bool is_whole = state & TEXT_IS_COMPACT && (size == 1 || size == 2 || size == 4) &&
                    is_readable(walk, start / 8 * 8, start % 8 + kept * size);
    return (struct characters){is_whole ? start : 0, kept, size};
}

static void append_characters(struct text *text, struct characters string)
{
    for (size_t i = 0; i < string.count; i++)
        append_as_utf8(text, string.size == 1   ? FIELD(uint8_t, string.address, i)
                             : string.size == 2 ? FIELD(uint16_t, string.address, 2 * i)
                                                : FIELD(uint32_t, string.address, 4 * i));
}

/* The slot that holds the key's line, or the empty one where it belongs. */
static struct line **slot_for(uint64_t key)
{
    struct line **slot = &lines, *line;
    for (uint64_t path = key * UINT64_C(0x9e3779b97f4a7c15);
         (line = __atomic_load_n(slot, __ATOMIC_ACQUIRE)) && line->key != key; path <<= 2)
        slot = &line->children[path >> 62];
    return slot;
}

static const struct frame *known_frame(uint64_t key)
{
    const struct line *line = __atomic_load_n(slot_for(key), __ATOMIC_ACQUIRE);
    return line && line->key == key ? &line->frame : NULL;
}

static const struct frame *add_frame(uint64_t key, const char *name, const char *file, unsigned first, unsigned number)
{
    char digits[16];
    struct text first_line = TEXT_IN(digits);
    rsinst_append_number(&first_line, first, 10);
    rsinst_site region = rsinst_define("frame", "python", digits, name, file, number);
    if (!region)
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    struct line **slot = slot_for(key), *line = *slot;
    if (!line && (line = rsinst_allocate(sizeof *line))) {
        *line = (struct line){.key = key, .frame.region = (struct region *)region};
        __atomic_store_n(slot, line, __ATOMIC_RELEASE);
    }
    rsinst_unguard(guard);
    return line ? &line->frame : NULL;
}

static __attribute__((noinline)) const struct frame *add_line(uint64_t key, struct characters name,
                                                              struct characters file, const int numbers[2])
{
    char name_buffer[LONGEST_TEXT + 1], file_buffer[LONGEST_TEXT + 1];
    struct text name_text = TEXT_IN(name_buffer), file_text = TEXT_IN(file_buffer);
    append_characters(&name_text, name);
    append_characters(&file_text, file);
    return add_frame(key, name_buffer, file_buffer, (unsigned)numbers[0], (unsigned)numbers[1]);
}

/* Negative if the frame has not started, or is not sound. */
static int instruction_offset(uint64_t frame, uint64_t code)
{
    const struct layout *layout = rsinst_python.layout;
    if (layout->position_unit)
        return (int)(FIELD(uint32_t, frame, layout->position) * layout->position_unit);
    uint64_t offset = FIELD(uint64_t, frame, layout->position) - (code + layout->bytecode);
    return offset / INSTRUCTION_SIZE < FIELD(uint32_t, code, OBJECT_SIZE) ? (int)offset : -1;
}

const struct frame *rsinst_python_frame(struct walk *walk)
{
    const struct layout *layout = rsinst_python.layout;
    uint64_t code = follow(walk, walk->frame, layout->code);
    /* A code object that has been freed may keep its type, but not its strings. */
    if (!code || FIELD(uint64_t, code, OBJECT_TYPE) != rsinst_python.code_type)
        return NULL;
    struct characters name = characters_of(walk, follow(walk, code, layout->name));
    struct characters file = characters_of(walk, follow(walk, code, layout->file));
    /* The helper frame below a constructor has its name for a file. */
    if (!name.address || !file.address || name.address == file.address)
        return NULL;
    int first = FIELD(int, code, layout->first_line), offset = instruction_offset(walk->frame, code);
    int line = offset < 0 ? first : rsinst_python.line_at(rsinst_at(code), offset);
    const int numbers[] = {first, line > 0 ? line : first};

    /* By content, since the addresses are used again. */
    uint64_t key = rsinst_hash(HASH_START, numbers, sizeof numbers);
    key = rsinst_hash(key, rsinst_at(name.address), name.count * name.size);
    key = rsinst_hash(key, rsinst_at(file.address), file.count * file.size);
    const struct frame *frame = known_frame(key);
    return LIKELY(frame) ? frame : add_line(key, name, file, numbers);
}

const struct frame *rsinst_interpreter_frame(void)
{
    const struct frame *frame = known_frame(0);
    return frame ? frame : add_frame(0, "(Python interpreter)", "", 0, 0);
}

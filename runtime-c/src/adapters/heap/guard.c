/* Blocks that end where a page begins that cannot be touched.
 *
 * A block keeps its alignment, so a few bytes may lie between it and the guard. Those hold a pattern, which is checked
 * when the block is freed. Blocks are found through a map of pages, which needs no lock and so survives a fork. */
#include "heap.h"
#include "rsinst_stack.h"
#include "rsinst_text.h"

enum {
    PATTERN = 0xa5,
    LEAST_ALIGNMENT = 16,
    /* The map takes pages to be of the smallest size, and addresses to have 48 bits. */
    PAGE_BITS = 12,
    LEAF_BITS = 14,
    ROOT_BITS = 48 - PAGE_BITS - LEAF_BITS,
    USUAL_MAPPING_LIMIT = 65530,
    /* Each small block takes up a whole page. */
    MOST_BLOCKS = 1 << 18,
};

/* A block is entered at its first page. That of its guard only points there. */
struct leaf {
    struct leaf *next;
    struct page {
        struct guarded block;
        const struct guarded *guarded;
    } pages[1 << LEAF_BITS];
};

static struct leaf **root;
static struct leaf *all_leaves;
static size_t page_size;
static size_t budget; /* of blocks */
static size_t block_count;
static bool is_ending;

/* Blocks of this size give up their alignment, and end right at the guard. */
static size_t tight_size;

/* A block takes two mappings, and a quarter of the kernel's limit is left to the program. */
static size_t blocks_allowed(void)
{
    char text[32];
    const char *digits = text;
    bool is_known = rsinst_read_file("/proc/sys/vm/max_map_count", text, sizeof text);
    size_t blocks = (is_known ? rsinst_parse_number(&digits, 10) : USUAL_MAPPING_LIMIT) / 8 * 3;
    return blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS;
}

static void read_tight_size(void)
{
    const char *setting = rsinst_setting(SETTING_HEAP_TIGHT), *rest = setting;
    size_t size = setting ? rsinst_parse_number(&rest, 10) : 0;
    if (setting && *rest)
        WARN("RSINST_HEAP_TIGHT must be the size of a block in bytes, not ", setting);
    else
        tight_size = size;
}

bool rsinst_guards_start(void)
{
    if (rsinst_choice(SETTING_HEAP) != HEAP_GUARD)
        return false;
    root = rsinst_map(sizeof(struct leaf *) << ROOT_BITS, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!root) {
        WARN("out of memory; blocks get no guard pages");
        return false;
    }
    page_size = (size_t)getpagesize();
    budget = blocks_allowed();
    read_tight_size();
    return true;
}

static struct leaf *add_leaf(struct leaf **slot)
{
    struct leaf *leaf = rsinst_map(sizeof *leaf, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), *other = NULL;
    if (!leaf)
        return NULL;
    if (!__atomic_compare_exchange_n(slot, &other, leaf, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        SYSTEM(munmap, leaf, sizeof *leaf);
        return other;
    }
    while (!__atomic_compare_exchange_n(&all_leaves, &leaf->next, leaf, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return leaf;
}

static struct page *page_of(const void *address, bool may_add)
{
    uintptr_t number = ((uintptr_t)address & -page_size) >> PAGE_BITS;
    if (number >> (ROOT_BITS + LEAF_BITS))
        return NULL;
    struct leaf **slot = &root[number >> LEAF_BITS];
    struct leaf *leaf = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    leaf = !leaf && may_add ? add_leaf(slot) : leaf;
    return leaf ? &leaf->pages[number & ((1 << LEAF_BITS) - 1)] : NULL;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & -unit;
}

static char *guard_page_of(const struct guarded *block)
{
    char *end = block->address + block->size;
    return end + (-(uintptr_t)end & (page_size - 1));
}

/* The last quarter is kept for large blocks, so that a host of small ones leaves some for the program's arrays. */
static bool take_from_budget(size_t size)
{
    size_t limit = size < page_size ? budget / 4 * 3 : budget;
    if (__atomic_add_fetch(&block_count, 1, __ATOMIC_RELAXED) <= limit)
        return true;
    __atomic_fetch_sub(&block_count, 1, __ATOMIC_RELAXED);
    return false;
}

static void *map_block(size_t size, size_t alignment)
{
    size_t room = round_up(size, page_size);
    char *start = rsinst_map(room + page_size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!start)
        return NULL;
    char *guard = start + room, *address = guard - round_up(size, alignment);
    struct page *first = page_of(start, true), *last = page_of(guard, true);
    if (!first || !last || SYSTEM(mprotect, guard, page_size, PROT_NONE) != 0) {
        SYSTEM(munmap, start, room + page_size);
        return NULL;
    }
    for (char *spare = address + size; spare < guard; spare++)
        *spare = (char)PATTERN;
    first->block = (struct guarded){.size = size};
    __atomic_store_n(&first->block.address, address, __ATOMIC_SEQ_CST);
    last->guarded = &first->block;
    return address;
}

void *rsinst_guarded_allocate(size_t size, size_t alignment)
{
    bool is_tight = alignment == USUAL_ALIGNMENT && size == tight_size;
    alignment = alignment == USUAL_ALIGNMENT ? LEAST_ALIGNMENT : alignment;
    /* What is wrong with the arguments is for the allocator to say. */
    bool is_possible = size <= PTRDIFF_MAX && alignment >= sizeof(void *) && alignment <= page_size &&
                       (alignment & (alignment - 1)) == 0;
    if (!is_possible || !take_from_budget(size))
        return NULL;
    void *address = map_block(size, is_tight ? 1 : alignment < LEAST_ALIGNMENT ? LEAST_ALIGNMENT : alignment);
    if (!address)
        __atomic_fetch_sub(&block_count, 1, __ATOMIC_RELAXED);
    return address;
}

struct guarded *rsinst_guarded_block(const void *address)
{
    struct page *page = address ? page_of(address, false) : NULL;
    return page && __atomic_load_n(&page->block.address, __ATOMIC_ACQUIRE) == address ? &page->block : NULL;
}

const struct guarded *rsinst_block_guarded_by(const void *address)
{
    const struct page *page = page_of(address, false);
    return page ? page->guarded : NULL;
}

/* The offset of the first byte after the block that has been written to, or SIZE_MAX. */
static size_t first_changed(const struct guarded *block)
{
    for (const char *spare = block->address + block->size, *guard = guard_page_of(block); spare < guard; spare++)
        if (*spare != (char)PATTERN)
            return (size_t)(spare - block->address);
    return SIZE_MAX;
}

void rsinst_guarded_free(struct guarded *entry)
{
    struct guarded block = *entry;
    size_t offset = first_changed(&block);
    if (offset != SIZE_MAX)
        rsinst_record_overrun(&block, rsinst_count_from_stack(NULL), offset, 0);
    char *start = block.address - (uintptr_t)block.address % page_size, *guard = guard_page_of(&block);
    page_of(guard, false)->guarded = NULL;
    __atomic_store_n(&entry->address, NULL, __ATOMIC_SEQ_CST);
    __atomic_fetch_sub(&block_count, 1, __ATOMIC_RELAXED);
    /* The check at exit may be reading it. */
    if (!__atomic_load_n(&is_ending, __ATOMIC_SEQ_CST))
        SYSTEM(munmap, start, guard + page_size - start);
}

void rsinst_guarded_check_all(void)
{
    __atomic_store_n(&is_ending, true, __ATOMIC_SEQ_CST);
    for (const struct leaf *leaf = __atomic_load_n(&all_leaves, __ATOMIC_ACQUIRE); leaf; leaf = leaf->next) {
        for (const struct page *page = leaf->pages; page < leaf->pages + COUNT_OF(leaf->pages); page++) {
            char *address = __atomic_load_n(&page->block.address, __ATOMIC_SEQ_CST);
            struct guarded block = {address, page->block.size, page->block.node_id, page->block.generation};
            /* What a forked child has inherited is its parent's to report. */
            size_t offset = address && block.generation == rsinst_generation() && rsinst_heap_has_record()
                                ? first_changed(&block)
                                : SIZE_MAX;
            if (offset != SIZE_MAX)
                rsinst_record_overrun(&block, NULL, offset, OVERRUN_SEEN_AT_EXIT);
        }
    }
}

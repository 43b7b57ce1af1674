/* Finds modules in /proc/self/maps. The loader's list would need its lock, which the interrupted code may hold. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "core/build.h"
#include "core/stack/stacks.h"
#include "rsinst_text.h"

/* A failed search holds for this much memory and this many ticks, which are a fraction of a second. */
enum { MISS_SIZE = 64 * 1024, MISS_TICKS = 1 << 26 };

/* The mapping that holds an address. */
struct found {
    uint64_t address;
    uint64_t file_offset; /* of the address */
    uint64_t header;      /* the latest mapping of the start of a file */
    uint64_t header_inode;
    const char *path; /* null unless the address is in a file's code */
};

/* Returns whether the search goes on. */
static bool look_at(const struct mapping *mapping, void *context)
{
    struct found *found = context;
    uint64_t start = (uintptr_t)mapping->start;
    bool is_file = mapping->inode != 0 || rsinst_equal(mapping->name, "[vdso]");
    if (is_file && mapping->offset == 0 && *mapping->permissions == 'r') {
        found->header = start;
        found->header_inode = mapping->inode;
    }
    /* An emulator does not map code as executable, so the program headers decide. */
    bool is_before = found->address >= (uintptr_t)mapping->end;
    if (!is_before && found->address >= start && is_file && mapping->inode == found->header_inode) {
        found->file_offset = found->address - start + mapping->offset;
        found->path = mapping->name;
    }
    return is_before;
}

struct segments {
    const Elf64_Phdr *first;
    const Elf64_Phdr *end;
};

static struct segments segments_of(uint64_t address)
{
    const Elf64_Ehdr *header = rsinst_at(address);
    if (!rsinst_is_readable(address) || !rsinst_after((const char *)header->e_ident, ELFMAG) ||
        header->e_ident[EI_CLASS] != ELFCLASS64)
        return (struct segments){0};
    uint64_t first = address + header->e_phoff, end = first + header->e_phnum * sizeof(Elf64_Phdr);
    for (uint64_t page = first / PAGE * PAGE; page < end; page += PAGE)
        if (!rsinst_is_readable(page))
            return (struct segments){0};
    return (struct segments){rsinst_at(first), rsinst_at(end)};
}

/* The readable rest of the loaded segment that holds an address of the file. */
static struct bytes loaded_from(struct segments segments, uint64_t bias, uint64_t address, uint64_t *low)
{
    for (const Elf64_Phdr *segment = segments.first; segment < segments.end; segment++) {
        uint64_t end = bias + segment->p_vaddr + segment->p_filesz;
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz &&
            rsinst_is_readable(bias + address) && rsinst_is_readable((end - 1) / PAGE * PAGE)) {
            *low = bias + segment->p_vaddr;
            return (struct bytes){bias + address, end, false};
        }
    }
    return (struct bytes){.is_bad = true};
}

/* Fills in where the module's parts are, and returns its build id. */
static struct bytes lay_out(struct module *module, struct segments segments)
{
    struct bytes build_id = {0};
    for (const Elf64_Phdr *segment = segments.first; segment < segments.end; segment++) {
        if (segment->p_type != PT_GNU_EH_FRAME && segment->p_type != PT_NOTE)
            continue;
        uint64_t low = 0;
        struct bytes rest = loaded_from(segments, module->bias, segment->p_vaddr, &low);
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->tables = (struct unwind_tables){rest.next, low, rest.end};
        else if (!rsinst_has_bytes(&build_id))
            build_id = rsinst_build_id_in(rsinst_take_bytes(&rest, segment->p_filesz), segment->p_align);
    }
    return build_id;
}

/* Makes the module's record (spec/profile-format.md). */
static struct region *describe(struct stacks *stacks, struct module *module, const char *path, struct bytes build_id)
{
    enum { LONGEST_BUILD_ID = 64 };
    struct stat facts = {0};
    SYSTEM(newfstatat, AT_FDCWD, path, &facts, 0);
    const uint64_t stamp[] = {(uint64_t)facts.st_size, (uint64_t)facts.st_mtim.tv_sec, (uint64_t)facts.st_mtim.tv_nsec};
    module->key = rsinst_hash(rsinst_hash_text(HASH_START, path), stamp, sizeof stamp);
    module->key = rsinst_hash(module->key, module->mark_words, sizeof module->mark_words);

    struct text record = TEXT_IN(stacks->record);
    APPEND(&record, "@rsinst1|module|");
    for (unsigned i = 0; i < LONGEST_BUILD_ID && rsinst_has_bytes(&build_id); i++)
        rsinst_append_hex(&record, (char)rsinst_take_unsigned(&build_id, 1));
    APPEND(&record, "|");
    rsinst_append_number(&record, module->key, 16);
    for (size_t i = 0; i < COUNT_OF(stamp); i++) {
        APPEND(&record, i ? ":" : "|");
        rsinst_append_number(&record, stamp[i], 10);
    }
    APPEND(&record, "|");
    for (const char *c = path; *c; c++)
        rsinst_append_escaped(&record, *c);
    APPEND(&record, "|0|0|;");
    return rsinst_unlisted_region(stacks->record);
}

static bool is_permanent(const struct stacks *stacks, const struct module *module)
{
    for (size_t i = 0; i < stacks->permanent_count; i++)
        if (stacks->permanent_biases[i] == module->bias)
            return true;
    return false;
}

static struct module *add_module(struct stacks *stacks, const struct found *found)
{
    struct segments segments = segments_of(found->header);
    const Elf64_Phdr *code = segments.first;
    while (code < segments.end &&
           !(code->p_type == PT_LOAD && code->p_flags & PF_X && found->file_offset - code->p_offset < code->p_filesz))
        code++;
    struct module *module = code < segments.end ? rsinst_allocate(sizeof *module) : NULL;
    if (!module)
        return NULL;
    module->low = found->address - (found->file_offset - code->p_offset);
    module->high = module->low + code->p_filesz;
    module->bias = module->low - code->p_vaddr;
    struct bytes build_id = lay_out(module, segments);
    /* A short build id is taken together with the note's header. */
    module->mark = rsinst_at(rsinst_has_bytes(&build_id) ? build_id.end / 4 * 4 - sizeof module->mark_words
                                                         : found->header + offsetof(Elf64_Ehdr, e_phoff));
    rsinst_copy(module->mark_words, module->mark, sizeof module->mark_words);
    module->is_own = rsinst_after(rsinst_after_last(found->path, '/'), "librsinst");
    module->is_loader = module->bias && module->bias == getauxval(AT_BASE);
    module->is_permanent = is_permanent(stacks, module);
    if (!(module->region = describe(stacks, module, found->path, build_id)))
        return NULL;
    module->next = stacks->modules;
    __atomic_store_n(&stacks->modules, module, __ATOMIC_RELEASE);
    return module;
}

bool rsinst_is_loaded(const struct module *module)
{
    uint64_t first = (uintptr_t)module->mark, last = first + sizeof module->mark_words - sizeof(uint64_t);
    if (!rsinst_is_readable(first) || (first % PAGE > PAGE - sizeof module->mark_words && !rsinst_is_readable(last)))
        return false;
    for (size_t i = 0; i < COUNT_OF(module->mark_words); i++)
        if (module->mark[i] != module->mark_words[i])
            return false;
    return true;
}

static bool was_missed(const struct stacks *stacks, uint64_t address)
{
    const struct miss *miss = &stacks->misses[address / MISS_SIZE % MISSES];
    return miss->place == address / MISS_SIZE && rsinst_now() - miss->tick < MISS_TICKS;
}

const struct module *rsinst_module_at(struct stacks *stacks, uint64_t address)
{
    for (const struct module *module = stacks->modules; module; module = module->next)
        if (address >= module->low && address < module->high && (module->is_permanent || rsinst_is_loaded(module)))
            return module;
    if (was_missed(stacks, address) || !rsinst_is_readable(address / PAGE * PAGE))
        return NULL;
    struct found found = {.address = address};
    rsinst_each_mapping(stacks->line, sizeof stacks->line, look_at, &found);
    const struct module *module = found.path ? add_module(stacks, &found) : NULL;
    if (!module)
        stacks->misses[address / MISS_SIZE % MISSES] = (struct miss){address / MISS_SIZE, rsinst_now()};
    return module;
}

/* Whatever dlopen has added comes after the loader in its list. */
static int note_permanent(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct stacks *stacks = context;
    struct guard guard = rsinst_guard_and_lock();
    bool has_room = stacks->permanent_count < MOST_PERMANENT_MODULES;
    if (has_room)
        stacks->permanent_biases[stacks->permanent_count++] = info->dlpi_addr;
    for (struct module *module = stacks->modules; module; module = module->next)
        module->is_permanent |= module->bias == info->dlpi_addr && rsinst_is_loaded(module);
    rsinst_unguard(guard);
    return !has_room || !getauxval(AT_BASE) || info->dlpi_addr == getauxval(AT_BASE);
}

void rsinst_find_permanent_modules(struct stacks *stacks)
{
    if (stacks->permanent_count == 0)
        dl_iterate_phdr(note_permanent, stacks);
}

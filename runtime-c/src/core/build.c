/* Tells one build of a program from another, by a digest of the modules that are not the system's. */
#include "core/build.h"

#include <link.h>
#include <sys/stat.h>

#include "rsinst_adapter.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

struct survey {
    unsigned long long *loads_seen;
    bool has_begun;
    uint64_t digest;
};

struct bytes rsinst_build_id_in(struct bytes notes, uint64_t alignment)
{
    alignment = alignment == 8 ? 8 : 4;
    while (rsinst_has_bytes(&notes)) {
        uint64_t name_size = rsinst_take_unsigned(&notes, 4), size = rsinst_take_unsigned(&notes, 4);
        uint64_t type = rsinst_take_unsigned(&notes, 4);
        struct bytes name = rsinst_take_bytes(&notes, name_size);
        rsinst_take_bytes(&notes, -notes.next % alignment);
        struct bytes content = rsinst_take_bytes(&notes, size);
        if (!notes.is_bad && type == NT_GNU_BUILD_ID && name_size == 4 && rsinst_equal(rsinst_at(name.next), "GNU"))
            return content;
        rsinst_take_bytes(&notes, -notes.next % alignment);
    }
    return (struct bytes){0};
}

/* Returns 0 if the linker gave the module no build id. */
static uint64_t hash_build_id(const struct dl_phdr_info *module)
{
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uint64_t start = module->dlpi_addr + segment->p_vaddr, size = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
        struct bytes id = rsinst_build_id_in((struct bytes){start, start + size, false}, segment->p_align);
        if (rsinst_has_bytes(&id))
            return rsinst_hash(HASH_START, rsinst_at(id.next), id.end - id.next);
    }
    return 0;
}

static uint64_t hash_stamp(const char *path)
{
    struct stat facts = {0};
    SYSTEM(newfstatat, AT_FDCWD, path, &facts, 0);
    const int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    return rsinst_hash(HASH_START, stamp, sizeof stamp);
}

/* The nodes of one cluster may differ in these. The kernel's own module has a name without a slash. */
static bool is_foreign(const char *path)
{
    const char *name = rsinst_after_last(path, '/');
    return name == path || rsinst_after(name, "librsinst") || rsinst_after(path, "/lib") ||
           rsinst_after(path, "/usr/lib");
}

/* The loader holds its lock meanwhile, so the runtime's must not be taken here. */
static int add_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct survey *survey = argument;
    bool is_executable = !survey->has_begun;
    if (is_executable && *survey->loads_seen == module->dlpi_adds)
        return 1;
    *survey->loads_seen = module->dlpi_adds;
    survey->has_begun = true;
    if (is_executable || !is_foreign(module->dlpi_name)) {
        uint64_t hash = hash_build_id(module);
        survey->digest += hash ? hash : hash_stamp(is_executable ? "/proc/self/exe" : module->dlpi_name);
    }
    return 0;
}

void rsinst_note_build(void)
{
    struct survey survey = {rsinst_measuring() ? rsinst_shared("loads", sizeof *survey.loads_seen) : NULL, false, 0};
    if (!survey.loads_seen || dl_iterate_phdr(add_module, &survey))
        return;
    char buffer[24];
    struct text text = TEXT_IN(buffer);
    rsinst_append_number(&text, survey.digest, 16);
    rsinst_note("build", buffer);
}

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

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* Returns 0 if the linker gave the module no build id. */
static uint64_t hash_build_id(const struct dl_phdr_info *module)
{
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        size_t alignment = segment->p_align == 8 ? 8 : 4, size = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
        const char *notes = rsinst_at(module->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            size_t content = padded(at + sizeof *note + note->n_namesz, alignment);
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" && content + note->n_descsz <= size &&
                rsinst_equal((const char *)(note + 1), "GNU"))
                return rsinst_hash(HASH_START, notes + content, note->n_descsz);
            at = padded(content + note->n_descsz, alignment);
        }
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

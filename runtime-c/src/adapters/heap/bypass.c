/* Notices a library whose calls of `free` do not come here, as when it was opened with RTLD_DEEPBIND. The loader has
 * then put the allocator's own address among its references. */
#include <link.h>
#include <unistd.h>

#include "heap.h"
#include "rsinst_text.h"

static pid_t first_process;

__attribute__((constructor)) static void note_process(void)
{
    first_process = getpid();
}

struct search {
    const struct link_map *only; /* null for all */
    char warning[400];
};

static bool is_among(uintptr_t start, size_t size, uintptr_t wanted)
{
    for (uintptr_t at = (start + 7) / 8 * 8; at + sizeof wanted <= start + size; at += sizeof wanted)
        if (*(const uintptr_t *)rsinst_at(at) == wanted)
            return true;
    return false;
}

/* The loader has made the table's address absolute, unless it stands in read-only memory. */
static bool is_bound_lazily(const struct dl_phdr_info *object, const Elf64_Dyn *entry, uintptr_t wanted)
{
    enum { LOADERS_SLOTS = 3 };
    uintptr_t table = 0, slots = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_PLTGOT)
            table = entry->d_un.d_ptr + (entry->d_un.d_ptr < object->dlpi_addr ? object->dlpi_addr : 0);
        if (entry->d_tag == DT_PLTRELSZ)
            slots = LOADERS_SLOTS + entry->d_un.d_val / sizeof(Elf64_Rela);
    }
    return table && is_among(table, slots * sizeof wanted, wanted);
}

/* Whether a library refers to a function that is not its own. */
static bool refers_to(const struct dl_phdr_info *object, uintptr_t function)
{
    bool is_found = false;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && function - start < segment->p_memsz)
            return false;
        if (segment->p_type == PT_GNU_RELRO)
            is_found |= is_among(start, segment->p_filesz, function);
        if (segment->p_type == PT_DYNAMIC)
            is_found |= is_bound_lazily(object, rsinst_at(start), function);
    }
    return is_found;
}

/* The loader holds its lock meanwhile, so the runtime's must not be taken here. */
static int take_if_bypassing(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const char *name = rsinst_after_last(object->dlpi_name, '/');
    if ((search->only && search->only->l_name != object->dlpi_name) || name == object->dlpi_name ||
        rsinst_after(name, "librsinst") || object->dlpi_addr == _r_debug.r_ldbase ||
        !refers_to(object, rsinst_heap_next_free()))
        return 0;
    struct text text = TEXT_IN(search->warning);
    APPEND(&text, name, " calls the allocator directly, as under RTLD_DEEPBIND. What it allocates is missing, and ",
           "blocks that it has freed are wrongly listed as leaked");
    return 1;
}

static void look_for_bypass(const struct link_map *only)
{
    struct search search = {.only = only};
    if (dl_iterate_phdr(take_if_bypassing, &search))
        rsinst_note("warning", search.warning);
}

/* Not in a forked child, where the loader's lock can be held for ever. */
__attribute__((destructor(102))) static void look_at_all(void)
{
    if (rsinst_blocks_are_kept() && getpid() == first_process)
        look_for_bypass(NULL);
}

/* In glibc, a handle is the library's link map. */
STAND_IN(int, dlclose, (void *handle))
{
    if (handle && !rsinst_own_work && rsinst_blocks_are_kept())
        look_for_bypass(handle);
    return NEXT(dlclose)(handle);
}

/* A library that is opened with RTLD_DEEPBIND looks for `free` among its own dependencies first, and so finds the
 * allocator's and not the stand-in. So before the first is loaded, the allocator's symbols are pointed here. */
#include <dlfcn.h>
#include <link.h>

#include "heap.h"
#include "rsinst_text.h"

static const char *const names[] = {"malloc",  "calloc",         "realloc",           "reallocarray",
                                    "free",    "aligned_alloc",  "memalign",          "valloc",
                                    "pvalloc", "posix_memalign", "malloc_usable_size"};

struct redirection {
    uintptr_t stand_ins[COUNT_OF(names)];
    bool is_done;
};

/* The segment that holds an address, or null. */
static const Elf64_Phdr *segment_at(const struct dl_phdr_info *object, uintptr_t address)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

/* The loader has made a table's address absolute, unless the dynamic section is read-only. */
static uintptr_t table_of(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        const Elf64_Dyn *entry = rsinst_at(object->dlpi_addr + segment->p_vaddr);
        for (; segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_ptr + (entry->d_un.d_ptr < object->dlpi_addr ? object->dlpi_addr : 0);
    }
    return 0;
}

/* Nothing says how many symbols there are, but the last one ends the last chain of the hash table. */
static uint32_t count_symbols(const uint32_t *hashes)
{
    uint32_t bucket_count = hashes[0], first = hashes[1], last = 0;
    const uint32_t *buckets = hashes + 4 + (size_t)2 * hashes[2], *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last >= first && !(chains[last - first] & 1))
        last++;
    return last + 1;
}

static int redirect_if_allocator(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct redirection *redirection = argument;
    if (!segment_at(object, rsinst_heap_next_free()))
        return 0;
    uintptr_t table = table_of(object, DT_SYMTAB), hashes = table_of(object, DT_GNU_HASH);
    const char *texts = rsinst_at(table_of(object, DT_STRTAB));
    const Elf64_Phdr *segment = segment_at(object, table);
    if (!segment || !hashes || !texts)
        return 1;
    Elf64_Sym *symbols = (Elf64_Sym *)rsinst_at(table), *end = symbols + count_symbols(rsinst_at(hashes));
    uintptr_t start = table - table % (uintptr_t)getpagesize(), length = (uintptr_t)end - start;
    int rights = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (SYSTEM(mprotect, start, length, rights | PROT_WRITE) < 0)
        return 1;
    for (Elf64_Sym *symbol = symbols; symbol < end; symbol++)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                redirection->stand_ins[i] && rsinst_equal(texts + symbol->st_name, names[i]))
                __atomic_store_n(&symbol->st_value, redirection->stand_ins[i] - object->dlpi_addr, __ATOMIC_RELAXED);
    SYSTEM(mprotect, start, length, rights);
    redirection->is_done = true;
    return 1;
}

STAND_IN(void *, dlopen, (const char *file, int flags));

/* The executable may define these names too, so they are looked for in this module itself. */
static __attribute__((noinline)) void redirect_once(void)
{
    static bool has_begun;
    if (!rsinst_blocks_are_kept() || __atomic_exchange_n(&has_begun, true, __ATOMIC_RELAXED))
        return;
    int saved = errno;
    rsinst_own_work++;
    Dl_info place;
    void *module = dladdr(names, &place) ? NEXT(dlopen)(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    struct redirection redirection = {0};
    for (size_t i = 0; module && i < COUNT_OF(names); i++)
        redirection.stand_ins[i] = (uintptr_t)dlsym(module, names[i]);
    if (module)
        dl_iterate_phdr(redirect_if_allocator, &redirection);
    if (!redirection.is_done)
        rsinst_note("warning", "a library was opened with RTLD_DEEPBIND, and the system forbids following its calls. "
                               "What it allocates is missing, and blocks that it frees are wrongly listed as leaked");
    rsinst_own_work--;
    errno = saved;
}

/* This must end in a jump: the loader searches the folders of whichever module the call returns to. */
void *own_dlopen(const char *file, int flags)
{
    if (flags & RTLD_DEEPBIND)
        redirect_once();
    return NEXT(dlopen)(file, flags);
}

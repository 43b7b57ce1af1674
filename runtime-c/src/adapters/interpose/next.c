/* Finds the definitions that a module's stand-ins forward to. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#include "adapters/interpose/interpose.h"

__thread unsigned rsinst_own_work;

/* The linker defines these around the module's entries. */
extern struct next __start_rsinst_entries[] __attribute__((weak, visibility("hidden")));
extern struct next __stop_rsinst_entries[] __attribute__((weak, visibility("hidden")));

void rsinst_look_up(struct next *next)
{
    int saved = errno;
    rsinst_own_work++;
    void *function = next->version ? dlvsym(RTLD_NEXT, next->name, next->version) : dlsym(RTLD_NEXT, next->name);
    if (!function)
        (void)dlerror();
    next->function = function;
    __atomic_store_n(&next->is_looked_up, true, __ATOMIC_RELEASE);
    rsinst_own_work--;
    errno = saved;
}

void rsinst_look_up_all(void)
{
    for (struct next *next = __start_rsinst_entries; next != __stop_rsinst_entries; next++)
        rsinst_next(next);
}

/* The extent starts as the address to look for. */
static int take_if_around(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t first = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            start = first < start ? first : start;
            end = first + segment->p_memsz;
        }
    }
    struct extent *extent = found;
    if (extent->start < start || extent->start >= end)
        return 0;
    *extent = (struct extent){start, end - start};
    return 1;
}

struct extent rsinst_extent_around(uintptr_t address)
{
    struct extent extent = {.start = address};
    dl_iterate_phdr(take_if_around, &extent);
    return extent;
}

bool rsinst_has_foreign_next(void)
{
    /* Before glibc 2.34, libpthread has some of the functions too. */
    struct extent library = rsinst_extent_around((uintptr_t)gnu_get_libc_version());
    struct extent threads = rsinst_extent_around((uintptr_t)dlsym(RTLD_NEXT, "pthread_key_create"));
    for (const struct next *next = __start_rsinst_entries; next != __stop_rsinst_entries; next++)
        if (next->function && !rsinst_is_within(library, next->function) && !rsinst_is_within(threads, next->function))
            return true;
    return false;
}

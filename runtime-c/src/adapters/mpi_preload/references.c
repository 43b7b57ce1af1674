/* Points each loaded object's references to MPI's functions at gates. */
#include <link.h>
#include <sys/auxv.h>

#include "adapters/mpi_preload/gate.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

#if defined(__x86_64__)
enum { CALL = R_X86_64_JUMP_SLOT, ADDRESS = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#else
enum { CALL = R_AARCH64_JUMP_SLOT, ADDRESS = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#endif

enum { MOST_REMEMBERED = 4096 };

/* The objects that have been gone through, in the loader's order, and its counts of loads and unloads at that time. */
static struct {
    const void *headers[MOST_REMEMBERED];
    unsigned long long loads, unloads;
} seen;

static char *start_of(const struct dl_phdr_info *object, const Elf64_Phdr *segment)
{
    return (char *)(object->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr): the loader's numbers
}

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *object, unsigned type, const void *address)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == type &&
            (!address || (uintptr_t)address - (uintptr_t)start_of(object, segment) < segment->p_memsz))
            return segment;
    return NULL;
}

static size_t number_of(const Elf64_Dyn *entry, Elf64_Sxword tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has made these addresses absolute, unless they are in read-only memory. */
static const void *table_of(const struct dl_phdr_info *object, const Elf64_Dyn *entries, Elf64_Sxword tag)
{
    size_t address = number_of(entries, tag);
    return start_of(object, &(Elf64_Phdr){.p_vaddr = address - (address < object->dlpi_addr ? 0 : object->dlpi_addr)});
}

/* The index of a wrapped symbol, or else their count. */
static size_t index_of(const char *name)
{
    bool may_be_wrapped = rsinst_after(name, "MPI") || rsinst_after(name, "mpi");
    for (size_t low = 0, high = may_be_wrapped ? rsinst_gate_symbol_count : 0; low < high;) {
        size_t middle = (low + high) / 2, at = 0;
        const char *other = rsinst_gate_symbols[middle];
        while (name[at] && name[at] == other[at])
            at++;
        if (name[at] == other[at])
            return middle;
        if (name[at] < other[at])
            high = middle;
        else
            low = middle + 1;
    }
    return rsinst_gate_symbol_count;
}

/* Of the part that is read-only after relocation, the loader has protected the pages that end in it. */
static void store(const struct dl_phdr_info *object, void **slot, void *gate)
{
    size_t size = getauxval(AT_PAGESZ);
    char *page = (char *)slot - (uintptr_t)slot % size;
    bool is_protected = segment_at(object, PT_GNU_RELRO, page + size - 1);
    if (is_protected && SYSTEM(mprotect, page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, gate, __ATOMIC_RELEASE);
    if (is_protected)
        SYSTEM(mprotect, page, size, PROT_READ);
}

static void redirect(const struct dl_phdr_info *object, const Elf64_Dyn *entries, const Elf64_Rela *relocations,
                     size_t first, size_t size)
{
    const Elf64_Sym *symbols = table_of(object, entries, DT_SYMTAB);
    const char *names = table_of(object, entries, DT_STRTAB);
    for (size_t i = first; i < size / sizeof *relocations; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        unsigned type = ELF64_R_TYPE(relocation->r_info);
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        if ((type != CALL && type != ADDRESS && type != POINTER) || relocation->r_addend || symbol->st_shndx)
            continue;
        size_t index = index_of(names + symbol->st_name);
        void **slot = (void **)start_of(object, &(Elf64_Phdr){.p_vaddr = relocation->r_offset});
        const Elf64_Phdr *segment = index < rsinst_gate_symbol_count ? segment_at(object, PT_LOAD, slot) : NULL;
        /* A weak reference that found nothing stays null. */
        if (!segment || !(segment->p_flags & PF_W) || (uintptr_t)slot % sizeof *slot || !*slot)
            continue;
        void *gate = rsinst_gate_for(index, slot, type == CALL && segment_at(object, PT_LOAD, *slot));
        if (gate)
            store(object, slot, gate);
    }
}

struct walk {
    size_t position;
    bool has_unloaded;
};

static int visit(struct dl_phdr_info *object, size_t size, void *context)
{
    struct walk *walk = context;
    (void)size;
    if (walk->position == 0) {
        if (object->dlpi_adds == seen.loads)
            return 1;
        walk->has_unloaded = object->dlpi_subs != seen.unloads;
        seen.loads = object->dlpi_adds;
        seen.unloads = object->dlpi_subs;
    }
    size_t position = walk->position++;
    if (position < MOST_REMEMBERED) {
        if (seen.headers[position] == object->dlpi_phdr && !walk->has_unloaded)
            return 0;
        seen.headers[position] = object->dlpi_phdr;
    }
    const Elf64_Phdr *dynamic = segment_at(object, PT_DYNAMIC, NULL);
    if (!dynamic)
        return 0;
    const Elf64_Dyn *entries = (const Elf64_Dyn *)start_of(object, dynamic);
    redirect(object, entries, table_of(object, entries, DT_JMPREL), 0, number_of(entries, DT_PLTRELSZ));
    redirect(object, entries, table_of(object, entries, DT_RELA), number_of(entries, DT_RELACOUNT),
             number_of(entries, DT_RELASZ));
    return 0;
}

/* The start-up code of every program and library calls this hook of gprof's, if there is one. That is after all that
 * were loaded together have been relocated, and before the object's constructors. Standing in for dlopen instead would
 * miss the calls of constructors, and change whose search path holds. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"), constructor)) void __gmon_start__(void)
{
    dl_iterate_phdr(visit, &(struct walk){0});
}

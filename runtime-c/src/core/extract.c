/* Copies from a binary the sections that tell what its addresses mean. A link to the file would not do, because cp
 * and some linkers write into the old one. */
#include "core/extract.h"

#include <sys/stat.h>
#include <sys/vfs.h>

#include "rsinst_text.h"

static bool has_stamp(int file, struct stamp stamp, struct stat *facts)
{
    return SYSTEM(fstat, file, facts) == 0 && (uint64_t)facts->st_size == stamp.numbers[0] &&
           (uint64_t)facts->st_mtim.tv_sec == stamp.numbers[1] && (uint64_t)facts->st_mtim.tv_nsec == stamp.numbers[2];
}

static bool read_at(int file, void *to, uint64_t size, uint64_t offset)
{
    return SYSTEM(pread64, file, to, size, offset) == (long)size;
}

static bool read_sections(int file, struct extract_room *room)
{
    const Elf64_Ehdr *header = &room->header;
    if (!read_at(file, &room->header, sizeof *header, 0) || header->e_shnum > MOST_SECTIONS ||
        header->e_shstrndx >= header->e_shnum ||
        !read_at(file, room->sections, header->e_shnum * sizeof(Elf64_Shdr), header->e_shoff))
        return false;
    const Elf64_Shdr *names = &room->sections[header->e_shstrndx];
    return names->sh_size < sizeof room->names && read_at(file, room->names, names->sh_size, names->sh_offset);
}

static const char *name_of(const struct extract_room *room, const Elf64_Shdr *section)
{
    return section->sh_name < sizeof room->names ? room->names + section->sh_name : "";
}

/* `line` for `.debug_line`; null for what is no debug information. */
static const char *debug_part(const char *name)
{
    const char *part = rsinst_after(name, ".debug_");
    return part ? part : rsinst_after(name, ".zdebug_");
}

static bool is_wanted(const char *name, const Elf64_Shdr *section, bool has_lines, bool has_macros)
{
    static const char *const parts[] = {"abbrev", "addr", "aranges", "info", "line", "ranges", "rnglists", "str"};
    const char *part = debug_part(name);
    for (size_t i = 0; part && !has_macros && i < COUNT_OF(parts); i++)
        if (rsinst_after(part, parts[i]))
            return true;
    uint32_t type = section->sh_type;
    return type == SHT_SYMTAB || type == SHT_DYNSYM || type == SHT_STRTAB || type == SHT_NOTE ||
           (has_lines && type == SHT_RELA && section->sh_flags & SHF_ALLOC) || rsinst_after(name, ".gnu_debug") ||
           rsinst_after(name + (*name == '.'), "rsinst") || (has_lines && section->sh_flags & SHF_EXECINSTR);
}

/* Turns the binary's headers into those of the extract, and returns its size. */
static uint64_t lay_out(struct extract_room *room)
{
    size_t count = room->header.e_shnum;
    /* The strings of debug information with macros hold their values, which may be secret. */
    bool has_lines = false, has_macros = false;
    for (size_t i = 0; i < count; i++) {
        const char *part = debug_part(name_of(room, &room->sections[i]));
        has_lines |= part && rsinst_equal(part, "line");
        has_macros |= part && rsinst_equal(part, "macro");
    }
    room->header.e_phoff = room->header.e_phnum = 0;
    room->header.e_shoff = sizeof(Elf64_Ehdr);
    uint64_t end = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr *section = &room->sections[i];
        room->source_offsets[i] = section->sh_offset;
        section->sh_offset = (end + 7) / 8 * 8;
        if (section->sh_type != SHT_NOBITS && is_wanted(name_of(room, section), section, has_lines, has_macros)) {
            end = section->sh_offset + section->sh_size;
        } else {
            section->sh_type = SHT_NOBITS;
            section->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        }
    }
    return end;
}

/* The program's own output comes first. */
static bool has_room(int draft, uint64_t size)
{
    struct statfs facts = {0};
    SYSTEM(fstatfs, draft, &facts);
    return facts.f_blocks == 0 || size <= facts.f_bavail * (uint64_t)facts.f_bsize / 4;
}

static long append(int file, int draft, uint64_t done, uint64_t *budget, struct extract_room *room)
{
    size_t count = room->header.e_shnum, start = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
    long error = done < start ? rsinst_write_at(draft, room, start, 0) : 0;
    for (size_t i = 1; !error && i < count; i++) {
        const Elf64_Shdr *section = &room->sections[i];
        uint64_t at = done > section->sh_offset ? done - section->sh_offset : 0;
        while (!error && section->sh_type != SHT_NOBITS && at < section->sh_size) {
            if (*budget == 0)
                return EXTRACT_UNFINISHED;
            uint64_t size = section->sh_size - at < sizeof room->chunk ? section->sh_size - at : sizeof room->chunk;
            error = read_at(file, room->chunk, size, room->source_offsets[i] + at)
                        ? rsinst_write_at(draft, room->chunk, size, section->sh_offset + at)
                        : -EIO;
            *budget -= size < *budget ? size : *budget;
            at += size;
        }
    }
    return error;
}

long rsinst_extract(const char *path, struct stamp stamp, int draft, uint64_t *budget, struct extract_room *room)
{
    struct stat binary = {0}, so_far = {0};
    int file = rsinst_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    long result = -ESTALE;
    if (has_stamp(file, stamp, &binary) && read_sections(file, room) && SYSTEM(fstat, draft, &so_far) == 0) {
        /* Whoever may not read the binary may not read this. */
        SYSTEM(fchmod, draft, so_far.st_mode & (binary.st_mode | S_IRUSR | S_IWUSR) & 0666);
        uint64_t size = lay_out(room), done = (uint64_t)so_far.st_size;
        result = has_room(draft, size - done) ? append(file, draft, done, budget, room) : -ENOSPC;
        result = has_stamp(file, stamp, &binary) ? result : -ESTALE;
    }
    SYSTEM(close, file);
    return result;
}

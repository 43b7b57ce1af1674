/* Copies from a binary the sections that tell what its addresses mean, into an ELF file of their own. */
#ifndef RSINST_EXTRACT_H
#define RSINST_EXTRACT_H

#include <elf.h>

#include "rsinst_system.h"

#pragma GCC visibility push(hidden)

/* A file's size, and the seconds and nanoseconds of its last change. */
struct stamp {
    uint64_t numbers[3];
};

enum { MOST_SECTIONS = 2048, EXTRACT_UNFINISHED = 1 };

struct extract_room {
    /* The start of the extract. */
    Elf64_Ehdr header;
    Elf64_Shdr sections[MOST_SECTIONS];

    uint64_t source_offsets[MOST_SECTIONS];
    char names[64 * 1024];
    char chunk[256 * 1024];
};

/* Appends to what `draft` holds already, and takes what it writes from `budget`. Returns 0 once the draft is whole,
 * EXTRACT_UNFINISHED, or a negated error number, which is -ESTALE if the binary no longer has this stamp. */
long rsinst_extract(const char *path, struct stamp stamp, int draft, uint64_t *budget, struct extract_room *room);

#pragma GCC visibility pop

#endif

/* Tells one build of a program from another. */
#ifndef RSINST_BUILD_H
#define RSINST_BUILD_H

#include "core/stack/bytes.h"

/* The build id among the notes of a segment with this alignment, or nothing. */
struct bytes rsinst_build_id_in(struct bytes notes, uint64_t alignment);

/* Leaves the note `build`, unless the last one covers all modules that are loaded. Not for signal handlers. */
void rsinst_note_build(void);

#endif

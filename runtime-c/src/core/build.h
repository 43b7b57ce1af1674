/* Tells one build of a program from another. */
#ifndef RSINST_BUILD_H
#define RSINST_BUILD_H

/* Leaves the note `build`, unless the last one covers all modules that are loaded. Not for signal handlers. */
void rsinst_note_build(void);

#endif

/* The files in which one rank of `rsinst run` hands what it has prepared to the others of its node: see the launcher's
 * handout.rs. Those processes have become the program, so the runtime must tidy up for them. */
#ifndef RSINST_HANDOUTS_H
#define RSINST_HANDOUTS_H

#pragma GCC visibility push(hidden)

/* Removes all of this user's, and so also those of killed jobs. A rank that still wanted one prepares for itself. */
void rsinst_remove_handouts(void);

#pragma GCC visibility pop

#endif

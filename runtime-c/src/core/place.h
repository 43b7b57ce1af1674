/* Finds the folder of the run, without a word between its processes. */
#ifndef RSINST_PLACE_H
#define RSINST_PLACE_H

#include "core/lineage.h"
#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Finds the process's run and makes its folder. Enters its roster, if it can. Warns if it fails. */
bool rsinst_place_choose(struct process *process);

/* The same for a further image of the process, or that of a forked child. */
bool rsinst_place_return(struct process *process);

/* Makes the folders of the experiment and the run, and with `with_parents` those above them. Returns 0 if it has made
 * the run's, or the negated error number. */
long rsinst_make_run_folder(struct place *place, bool with_parents);

static inline const char *rsinst_image_folder(const struct place *place)
{
    return place->is_on_node ? place->node_folder : place->run_folder;
}

/* Whether a folder lies on a network file system. */
bool rsinst_is_remote(const char *folder);

/* The host's name, as a part of a file's. */
void rsinst_append_file_host(struct text *text);

/* Opens the list of the ranks that this host has had in the run, to read or add to it. */
int rsinst_open_claims(const struct place *place);

/* Adds the claims of one list, from an offset on, to another. Returns the offset up to which that has been done. */
uint64_t rsinst_copy_claims(int from, uint64_t offset, int to);

#pragma GCC visibility pop

#endif

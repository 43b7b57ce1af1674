/* Finds the folder of the run, without a word between its processes. */
#ifndef RSINST_PLACE_H
#define RSINST_PLACE_H

#include "core/lineage.h"
#include "core/process.h"

#pragma GCC visibility push(hidden)

/* Fills in the process's place, all but the image's name, and makes the run's folder. Warns if it fails. */
bool rsinst_place_choose(struct process *process);

/* Names the run's folder on this node, or leaves that empty if the node has no room for one. */
void rsinst_place_on_node(struct place *place);

/* A process that calls exec has several images, which `number` tells apart. */
void rsinst_append_image_name(struct text *text, struct identity identity, unsigned number);

#pragma GCC visibility pop

#endif

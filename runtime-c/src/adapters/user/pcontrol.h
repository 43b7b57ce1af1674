/* What the levels of MPI_Pcontrol do to the recording. */
#ifndef RSINST_PCONTROL_H
#define RSINST_PCONTROL_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

/* The levels that the standard names. Tools take higher ones for more detail. */
enum { RSINST_PCONTROL_OFF, RSINST_PCONTROL_ON, RSINST_PCONTROL_FLUSH };

/* Pauses or resumes, unless a filter excludes the call. Returns whether a pause has ended. */
bool rsinst_follow_pcontrol(rsinst_site *call, int level);

#pragma GCC visibility pop

#endif

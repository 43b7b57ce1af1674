/* What Score-P's functions take to remember a source file. rsinst does not use them. */
#ifndef RSINST_SCOREP_USER_VARIABLES_H
#define RSINST_SCOREP_USER_VARIABLES_H

#include "rsinst_scorep_types.h"

static SCOREP_SourceFileHandle SCOREP_User_LastFileHandle __attribute__((__unused__));
static const char *SCOREP_User_LastFileName __attribute__((__unused__));

#endif

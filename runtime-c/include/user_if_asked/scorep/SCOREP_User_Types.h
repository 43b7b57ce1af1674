/* A part of SCOREP_User.h. */
#include "../../user/rsinst_scorep_types.h"

/* Caliper's macros. */
#include "../../user/rsinst_caliper.h"

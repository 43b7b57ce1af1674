/* Caliper's annotations for C and C++. */
#include "../../user/rsinst_caliper.h"

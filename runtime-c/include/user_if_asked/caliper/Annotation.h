/* Caliper's classes for annotations. */
#include "../../user/rsinst_caliper.h"

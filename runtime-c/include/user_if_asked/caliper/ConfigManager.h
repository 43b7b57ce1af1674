/* The class that configures Caliper's own measurement. */
#include "../../user/rsinst_caliper_manager.h"

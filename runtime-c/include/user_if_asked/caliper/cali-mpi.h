/* Caliper's support for MPI. */
#include <mpi.h>

#include "../../user/rsinst_caliper_manager.h"

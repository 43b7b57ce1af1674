/* Caliper's support for MPI. Without `-user`, a Caliper in the system's folders wins. */
#if !defined(RSINST_USER) && __has_include_next(<caliper/cali-mpi.h>)
#include_next <caliper/cali-mpi.h>
#else
#include <mpi.h>

#include "../rsinst_caliper_manager.h"
#endif

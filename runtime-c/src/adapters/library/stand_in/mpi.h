/* All that ARMCI's headers need of mpi.h. A pointer is at least as wide as any MPI's handle, so the wrappers pass on
 * the communicators of every MPI, and none has to be found for them. */
#ifndef RSINST_STAND_IN_MPI_H
#define RSINST_STAND_IN_MPI_H

typedef void *MPI_Comm;
typedef void *MPI_Group;

#endif

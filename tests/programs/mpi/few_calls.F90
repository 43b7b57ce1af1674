! What Intel's Fortran bindings for the standard ABI can do: they crash in many other calls, even without rsinst.
! ranks: 2
! counts: MPI_Sendrecv 2 bytes_sent=24 bytes_received=24
! counts: MPI_Allreduce 2 bytes_sent=16 bytes_received=16
program few_calls
#ifdef F08
  use mpi_f08
  type(MPI_Status) :: status
#else
  use mpi
  integer :: status(MPI_STATUS_SIZE)
#endif
  integer :: rank, ierror, outbox(3), inbox(9)
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  outbox = rank + 1
  call MPI_Sendrecv(outbox, 3, MPI_INTEGER, 1 - rank, 0, inbox, 9, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, status, ierror)
  call MPI_Allreduce(outbox, inbox(2), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  if (rank == 0) print *, inbox(:3)
  call MPI_Finalize(ierror)
end program

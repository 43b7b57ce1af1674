! As ring.c, through `use mpi` or with -DF08 through `use mpi_f08`.
program ring
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: rank, ranks, total, i, error, out(100), in(100)
  call mpi_init(error)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, error)
  call mpi_comm_size(MPI_COMM_WORLD, ranks, error)
  out = rank
  total = 0
  do i = 1, 10
    call mpi_sendrecv(out, 100, MPI_INTEGER, mod(rank + 1, ranks), 0, in, 100, MPI_INTEGER, MPI_ANY_SOURCE, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    total = total + in(1)
  end do
  if (rank == 0) print '(i0)', total
  call mpi_finalize(error)
end program

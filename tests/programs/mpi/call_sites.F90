! Messages of two sizes from two lines, and calls with nothing but variables, in each binding.
program call_sites
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#else
  include 'mpif.h'
#endif
  integer :: rank, error, i, data(100)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  data = 0
  do i = 1, 3
    if (rank == 0) then
      call MPI_Send(data, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
      call MPI_Send(data, 100, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
    end if
  end do
  do i = 1, 6 * rank
    call MPI_Recv(data, 100, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end do
  do 10 i = 1, 2
10  call MPI_Get_version(data(1), data(2), error)
  call MPI_Get_version(rank, i, error); call MPI_Finalize(error)
end program

! MPICH 4.0 reads a default integer as the count, so what follows it in memory must not count.
! ranks: 2
! counts: MPI_Start 2 bytes_sent=48
! counts: MPI_Wait 2 bytes_received=48
program partitions
  implicit none
  include 'mpif.h'
  integer :: request, ierror, rank, data(12) = 0, count(2) = [3, 7]
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  if (rank == 0) then
    call MPI_Psend_init(data, 4, count(1), MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, request, ierror)
  else
    call MPI_Precv_init(data, 4, count(1), MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, request, ierror)
  end if
  call MPI_Start(request, ierror)
  if (rank == 0) call MPI_Pready_range(0, 3, request, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Request_free(request, ierror)
  call MPI_Finalize(ierror)
end program

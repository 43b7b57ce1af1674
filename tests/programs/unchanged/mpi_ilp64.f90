! With 8-byte integers, MPI_IN_PLACE still works after a call that ignores its status: the sum is 3.
! ranks: 2
! counts: MPI_Sendrecv 2 bytes_sent=16 bytes_received=16
! counts: MPI_Allreduce 2 bytes_sent=16 bytes_received=16
program p
  implicit none
  include 'mpif.h'
  integer :: r, e, q(1)
  double precision :: x, y
  call MPI_Init(e); call MPI_Comm_rank(MPI_COMM_WORLD, r, e)
  x = r + 1
  call MPI_Sendrecv(x, 1, MPI_DOUBLE_PRECISION, 1-r, 0, y, 1, MPI_DOUBLE_PRECISION, 1-r, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
  if (r == 0) print *, 'sum', x
  call MPI_Finalize(e)
end

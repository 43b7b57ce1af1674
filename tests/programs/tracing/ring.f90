! Ten messages a rank round a ring of a copied communicator. A message's length is its tag.
program ring
  use mpi
  implicit none
  integer :: rank, ranks, copy, error, step, out(2), in(2), requests(2)
  call mpi_init(error)
  call mpi_comm_dup(mpi_comm_world, copy, error)
  call mpi_comm_rank(copy, rank, error)
  call mpi_comm_size(copy, ranks, error)
  out = rank
  do step = 1, 10
    call mpi_irecv(in, 2, mpi_integer, mpi_any_source, 8, copy, requests(1), error)
    call mpi_isend(out, 2, mpi_integer, mod(rank + 1, ranks), 8, copy, requests(2), error)
    call mpi_waitall(2, requests, mpi_statuses_ignore, error)
  end do
  call mpi_reduce(out, in, 2, mpi_integer, mpi_sum, 1, copy, error)
  call mpi_finalize(error)
end program

! As pcontrol.c.
program pcontrol
  use mpi
  call MPI_Init(ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Pcontrol(0)
  do i = 1, 3
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    call MPI_Pcontrol(2)
  end do
  call MPI_Pcontrol(1)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Pcontrol(-1)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end program

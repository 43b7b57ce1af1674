! Heat flow through a plate, by Jacobi iteration: columns are shared among ranks, and a rank's among its threads.
! The heater's cost grows along the plate, which gives the profile an imbalance to show.
!
! Usage: heat [STEPS]. Build with -DWITHOUT_MPI where there is no MPI.
module plate
#ifndef WITHOUT_MPI
  use mpi
#endif
  implicit none
  integer, parameter :: dp = kind(1.0d0), rows = 512, columns = 256
  integer :: rank = 0, ranks = 1, error
contains
  subroutine apply_heater(heat)
    real(dp), intent(inout) :: heat(rows, 0:columns + 1)
    real(dp) :: power
    integer :: j, term
    !$omp parallel do schedule(static) private(power)
    do j = 1, columns
      power = 0
      do term = 1, 32 * j
        power = power + 1 / real(term, dp)**2
      end do
      heat(rows / 2 + 1, j) = heat(rows / 2 + 1, j) + power
    end do
  end subroutine apply_heater

  subroutine exchange_edges(heat)
    real(dp), intent(inout) :: heat(rows, 0:columns + 1)
#ifndef WITHOUT_MPI
    integer :: left, right
    left = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    right = merge(rank + 1, MPI_PROC_NULL, rank + 1 < ranks)
    call MPI_Sendrecv(heat(:, 1), rows, MPI_DOUBLE_PRECISION, left, 0, heat(:, columns + 1), rows, &
                      MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(heat(:, columns), rows, MPI_DOUBLE_PRECISION, right, 1, heat(:, 0), rows, &
                      MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
#endif
  end subroutine exchange_edges

  function relax(heat, next) result(change)
    real(dp), intent(in) :: heat(rows, 0:columns + 1)
    real(dp), intent(inout) :: next(rows, 0:columns + 1)
    real(dp) :: change
    integer :: i, j
    change = 0
    !$omp parallel do reduction(+:change)
    do j = 1, columns
      do i = 2, rows - 1
        next(i, j) = (heat(i, j - 1) + heat(i, j + 1) + heat(i - 1, j) + heat(i + 1, j)) / 4
        change = change + (next(i, j) - heat(i, j))**2
      end do
    end do
  end function relax

  function solve(steps) result(change)
    integer, intent(in) :: steps
    real(dp) :: change
    real(dp), allocatable :: plates(:, :, :)
    integer :: step, now
    allocate (plates(rows, 0:columns + 1, 0:1), source=0.0_dp)
    change = 0
    do step = 0, steps - 1
      now = mod(step, 2)
      call apply_heater(plates(:, :, now))
      call exchange_edges(plates(:, :, now))
      change = relax(plates(:, :, now), plates(:, :, 1 - now))
#ifndef WITHOUT_MPI
      call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
#endif
    end do
  end function solve
end module plate

program heat_flow
  use plate
  implicit none
  character(len=20) :: word
  real(dp) :: change
  integer :: steps = 400, provided
#ifndef WITHOUT_MPI
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
#endif
  if (command_argument_count() > 0) then
    call get_command_argument(1, word)
    read (word, *) steps
  end if
  change = solve(steps)
  if (rank == 0) print '(a, i0, a, f0.2)', 'change after ', steps, ' steps: ', change / ranks
#ifndef WITHOUT_MPI
  call MPI_Finalize(error)
#endif
end program heat_flow

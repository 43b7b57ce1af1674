! about: Threads leave a cancelled region through an implicit barrier, where an explicit one inside a taskgroup would hold them for ever.
! build: gfortran -O2 -fopenmp
! visits: omp parallel = 2
! path: cancelled > finish = 1
program cancelled
  use omp_lib
  implicit none
  integer :: passed, i, status, cells(4)
  logical, volatile :: inside
  passed = 0
  inside = .false.
  call get_environment_variable('OMP_CANCELLATION', status=status)
  if (status /= 0) then
    call execute_command_line('OMP_CANCELLATION=true timeout 100 ./app', exitstat=status)
    if (status /= 0) error stop
    stop
  end if
  !$omp parallel shared(passed, inside)
  ! The first thread cancels only when the other is on its way to the loop.
  if (omp_get_thread_num() /= 0) inside = .true.
  do while (.not. inside)
  end do
  !$omp cancel parallel if (omp_get_thread_num() == 0)
  !$omp taskgroup
  !$omp do
  do i = 1, 4
    cells(i) = i
  end do
  !$omp end taskgroup
  passed = 1
  !$omp end parallel
  call finish(passed)
contains
  subroutine finish(passed)
    integer :: passed
    print *, passed, 'passed the loop'
  end subroutine
end program

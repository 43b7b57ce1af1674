! about: Parallel regions nest in one procedure, in a task, and by recursion through a procedure with a blanket SAVE.
! build: gfortran -O2 -fopenmp
! visits: descend = 7
! visits: leaf = 10
! visits: omp parallel = 20
! visits: omp task = 2
! path: main > descend > omp parallel > descend > omp parallel > descend > leaf = 4
! path: main > omp parallel > omp parallel > leaf = 4
module tree
  implicit none
  integer :: leaves = 0
contains
  subroutine leaf
    !$omp atomic
    leaves = leaves + 1
  end subroutine

  recursive subroutine descend(depth)
    integer, intent(in) :: depth
    save
    if (depth == 0) then
      call leaf
      return
    end if
    !$omp parallel num_threads(2)
    call descend(depth - 1)
    !$omp end parallel
  end subroutine
end module

program main
  use omp_lib
  use tree
  implicit none
  integer :: i
  call omp_set_max_active_levels(2)
  call descend(2)
  !$omp parallel default(none) num_threads(2)
  !$omp parallel num_threads(2)
  call leaf
  !$omp end parallel
  !$omp end parallel
  !$omp parallel num_threads(2)
  !$omp task untied default(none)
  !$omp parallel num_threads(1)
  block
    call leaf
  end block
  !$omp end task
  !$omp end parallel
  !$omp parallel do num_threads(4)
  do i = 1, 4
  end do
  print '(a,i0)', 'checksum ', leaves
end program

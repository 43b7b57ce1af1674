! about: Untied tasks keep their clause, leave their regions at their own directives, and are counted once.
! build: gfortran -O2 -fopenmp
! visits: omp task = 40
! visits: omp taskwait = 10
! visits: omp taskgroup = 10
! visits: omp taskyield = 30
! visits: add = 60
program moves
  implicit none
  integer :: total, i, j
  total = 0
  !$omp parallel
  !$omp single
  do i = 1, 10
    !$omp task untied firstprivate(i) private(j) shared(total)
    !$omp taskgroup
    do j = 1, 3
      !$omp task untied firstprivate(j) shared(total)
      call add(total, j)
      !$omp end task
      !$omp taskyield
      call add(total, i)
    end do
    !$omp end taskgroup
    !$omp taskwait
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  print '(a,i0)', 'checksum ', total
end program

subroutine add(total, value)
  integer :: total, value
  !$omp atomic
  total = total + value
end subroutine

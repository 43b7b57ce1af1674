! about: gfortran works out the bounds of a PARALLEL DO once, before the threads start, and a SIMD loop's variable keeps its last value.
! build: gfortran -O2 -fopenmp -Wall -Werror
! visits: next_size = 3
! visits: omp do = 12
module sizes
  implicit none
  integer :: calls = 0
contains
  integer function next_size()
    !$omp atomic
    calls = calls + 1
    next_size = 8
  end function
end module

program main
  use sizes
  implicit none
  integer :: i, n, chunk, total, a(8)
  total = 0
  !$omp parallel do reduction(+:total)
  rows: do i = 1, & ! the count comes from a call
      next_size()
    total = total + i
  end do rows

  !$omp parallel do reduction(+:total)
  do i = 1, total - 1
    total = total + 1
  end do

  n = 9; chunk = 3
  !$omp parallel do default(private) shared(a) schedule(dynamic, chunk)
  do i = 1, n - 1
    a(i) = i
  end do

  !$omp parallel do simd default(firstprivate) shared(a)
  do i = 1, 8
    a(i) = 2 * a(i)
  end do
  total = total + i

  !$omp parallel reduction(+:total)
  !$omp parallel do reduction(+:total) num_threads(1)
  do i = 1, next_size()
    total = total + 1
  end do
  !$omp end parallel
  !$omp parallel do
  do i = 1, 2; a(i) = 0; end do
  print '(a,i0,1x,i0)', 'checksum ', total + sum(a), calls
end program

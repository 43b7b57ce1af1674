! about: ifx sums only a part of the array if END WORKSHARE gets NOWAIT.
! build: gfortran -fopenmp
! visits: omp parallel = 4
! visits: omp workshare = 4
program shared_sum
  implicit none
  integer :: v(8), n, m
  v = 1
  !$omp parallel workshare
  v = v + 10
  n = sum(v)
  !$omp end parallel workshare
  !$omp parallel
  !$omp workshare
  v = v + 10
  m = sum(v)
  !$omp end workshare
  !$omp end parallel
  if (n /= 88 .or. m /= 168) stop 1
  print '(a,i0)', 'checksum ', n + m
end program

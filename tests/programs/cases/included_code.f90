! about: INCLUDE files hold a whole procedure, a RETURN, a directive and the first executable statement.
! build: gfortran -O2 -fopenmp -std=f95
! visits: fill = 3
! visits: square = 8
! visits: omp parallel = 4
! path: main > fill > omp parallel > omp do > square = 8
module tables
  implicit none
contains
  include 'included_code.procedure'
  subroutine fill(n, a)
    include "included_code.body"
  end subroutine fill
end module tables

program main
  use tables
  implicit none
  integer :: n, a(4)
  do n = 0, 2
    call fill(n, a)
  end do
  print '(a,i0)', 'checksum ', sum(a)
end program main

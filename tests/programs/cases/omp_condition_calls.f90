! about: A condition that calls a function belongs to both halves of a combined directive.
! build: gfortran -O2 -fopenmp
! visits: omp parallel = 4
! visits: omp do = 2
! visits: omp taskloop = 1
program conditions
  implicit none
  integer :: calls(2), cells(8), i
  calls = 0
  !$omp parallel do simd if(counted(1) > 0)
  do i = 1, 8
    cells(i) = i
  end do
  !$omp parallel master taskloop if(counted(2) > 0)
  do i = 1, 8
    cells(i) = cells(i) + 1
  end do
  print *, calls, cells
contains
  integer function counted(which)
    integer :: which
    !$omp atomic
    calls(which) = calls(which) + 1
    counted = 1
  end function
end program

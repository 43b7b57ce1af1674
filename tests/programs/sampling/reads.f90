! Calls of the stopped probe take most of the time.
program reads
  implicit none
  real(8) :: a(4096), value, total
  integer :: i
  a = 1
  total = 0
  do i = 1, 100000000
    !$omp atomic read
    value = a(iand(i, 4095) + 1)
    total = total + value
  end do
  print *, total
end program

! Sums in three array statements. The last takes longest.
program sums
  implicit none
  real(8), allocatable :: a(:), b(:), c(:)
  real(8) :: totals(3)
  integer :: n, round
  n = 400 + command_argument_count()
  allocate(a(n), b(n), c(3*n))
  a = 1
  b = 2
  c = 3
  totals = 0
  do round = 1, 200000
    a(1) = round
    c(1) = round
    totals(1) = totals(1) + sum(a)
    totals(2) = totals(2) + dot_product(a, b)
    totals(3) = totals(3) + sum(c)
  end do
  print *, totals
end program

! Statements whose loops the compiler writes. The argument chooses one.
program intrinsics
  implicit none
  real(8), allocatable :: a(:,:), s(:), t(:)
  real(8) :: total
  real :: used
  character(20) :: form
  integer :: i
  call get_command_argument(1, form)
  allocate(a(1000,1000), s(1000), t(1000))
  call random_number(a)
  s = 1
  t = 2
  total = 0
  used = 0
  do while (used < 0.4)
    if (form == 'rows') s = sum(a, dim=2)
    do i = 1, 1000
      s(i) = i
      if (form == 'norm') total = total + norm2(s - t)
      if (form == 'section') call touch(1000, a(i,:))
      if (form == 'product') then
        total = total + dot_product(s, t)
      end if
    end do
    call cpu_time(used)
  end do
  print *, total, s(1)
end program

subroutine touch(n, x)
  integer :: n
  real(8) :: x(n)
  x(1) = x(n)
end subroutine

! Compiled once with -DFIRST and once without. Each cycle runs through both objects, and fits the stack only as jumps.
! `run` ends with an ordinary call of `solve`, which must stay below it.
#ifdef FIRST
recursive subroutine ping(n, width)
  integer :: n, width, i
  do i = 1, width
    n = n - 1
  end do
  if (n > 0) call pong(n, width)
end subroutine

recursive integer function even(n, width) result(r)
  integer :: n, width, i
  integer, external :: odd
  do i = 1, width
    n = n - 1
  end do
  if (n > 0) then
    r = odd(n, width)
  else
    r = 0
  end if
end function

subroutine run(n, width)
  integer :: n, width, i
  do i = 1, width
    n = n + 1
  end do
  call solve(n, width)
end subroutine

program cycles
  integer :: n, r
  integer, external :: even
  n = 2000000
  call ping(n, 1)
  n = 2000000
  r = even(n, 1)
  call run(n, 1)
  print '(i0,1x,i0)', r, n
end program
#else
recursive subroutine pong(n, width)
  integer :: n, width, i
  do i = 1, width
    n = n - 1
  end do
  if (n <= 0) return
  call ping(n, width)
  return
end subroutine

recursive integer function odd(n, width) result(r)
  integer :: n, width, i
  integer, external :: even
  do i = 1, width
    n = n - 1
  end do
  r = 1
  if (n > 0) r = even(n, width)
end function

subroutine solve(n, width)
  integer :: n, width, i
  do i = 1, width
    n = 2 * n
  end do
end subroutine
#endif

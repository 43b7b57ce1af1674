! Each way in which an OpenACC construct may end.
subroutine scale(a)
  real(8) :: a(100)
  !$acc parallel loop present_or_copy(a) &
  !$acc async(1)
  do i = 1, 100
    a(i) = a(i) + 1
  end do
  !$acc wait(1)
end subroutine

program main
  real(8) :: a(100) = 0, b(10) = 0
  !$ACC ENTER DATA COPYIN(b)
  !$acc data copy(a)
  !$acc data present(b)
  do 10 k = 1, 3
    call scale(a)
    !$acc kernels loop
    do 10 i = 1, 10
10    b(i) = b(i) + a(i)
  !$acc end data
  !$acc update self(a(1:10))
  !$acc serial loop
  do i = 1, 10
    b(i) = b(i) + 1
  end do
  !$acc end serial loop
  !$acc kernels
  a = a + 1
  !$acc end kernels
  !$acc end data
  !$acc exit data copyout(b)
  print '(i0,1x,i0)', nint(a(1)), nint(b(10))
end program

subroutine sweep
  real, save :: a(50)
  a = 1
  call accumulate(a)
contains
  pure subroutine accumulate(a)
    real, intent(inout) :: a(50)
    do i = 2, 50
      a(i) = a(i) + a(i-1)
    end do
  end subroutine
end subroutine

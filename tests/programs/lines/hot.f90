! A loop around a function that is always inlined.
module hot
contains
  pure real function kernel(x)
    real, intent(in) :: x
    kernel = x * x + 1.5
  end function

  subroutine total(values, count, sum)
    integer :: count, i
    real :: values(count), sum
    do i = 1, count
      sum = sum + kernel(values(i))
      if (sum > 1e9) sum = kernel(sum) / count
    end do
  end subroutine
end module

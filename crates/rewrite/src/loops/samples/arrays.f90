module arrays
  implicit none
  real(8) :: a(100), b(100), m(100, 100), s
  integer :: order(100), j
  character(8) :: word
contains
  function twice(x) result(y)
    real(8) :: x(:), y(size(x))
    y = 2 * x
  end function
  subroutine shapes(fixed, free)
    real(8) :: fixed(100), free(:)
  end subroutine
  subroutine statements
    s = size(a) + a(1)
    word(1:2) = word(3:4)
    m(j, :) = a + abs(b) / a(1)
    if (any(a > 0)) s = sum(m(:, j) * b)
    a(2:) = a(:99)
    a(2:99) = a(1:98) + a(3:100)
    a(2:98:2) = a(1:97:2) + a(3:99:2)
    m(:, j) = m(:, j - 1) + m(:, j + 1)
    a = a(100:1:-1)
    a = a(order)
    a = a / maxval(a)
    m = transpose(m)
    b = matmul(m, a)
    b = b + cshift(a, 1)
    b = twice(a)
    b = 1 + twice(a)
    b = [a(51:), a(:50)]
    call shapes(m(:, j), m(j, :))
    call shapes(m(j, :), a + b)
    call external(a(::2), a(1:50))
  end subroutine
end module

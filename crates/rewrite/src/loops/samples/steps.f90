module fields
  integer, parameter :: dp = kind(1.0d0), n = 3000
  real(dp) :: u(n, 0:n)
  type cell
    real :: v(4)
  end type
end module

pure subroutine orders(n, w, cells, order)
  use fields, only: u, cell
  integer :: n, order(n), at
  complex*16 :: w(start:n, *)
  type(cell) :: cells(:)
  do i = 1, n
    do j = i, n
      at = j + 1
      u(i, j) = u(j, i) + w(i, at) + &
                w(order(j), i) + cells(j)%v(i) + max(i, j) + outside(i, j)
    end do
  end do
end subroutine

subroutine kinds(a, n)
  double precision a(n)
  do 10 k = 1, 3
    do 10 i = 2, n
10    a(i) = a(i-1) + a(i+1)
  do i = n, 2, -2
    a(i) = a(i+2) + a(next(k)) + a(mod(k, 2) + i)
  end do
  named: do while (a(k) > 0)
    k = k + 1
  end do named
  do
    if (n > 0) then
      m = 1
    else
      m = 2
    end if
    a(m) = 0
  end do
  do concurrent (integer :: i = 1:n:2, j = 1:n, a(i) > 0)
    a(i + n*j) = a(i + n*j - 2)
  end do
  forall (i = 1:n) a(i) = i
  forall (i = 1:n)
    a(i) = 0
  end forall
  where (a > 0) a = 1
  where (a > 0)
    a = 2
  elsewhere
    a(1:n) = &
      3
  end where
end subroutine

subroutine imported(s)
  use elsewhere
  do i = 1, nx
    do j = 1, ny
      flux(i, j) = source(i, j) * sqrt(s)
    end do
  end do
  total = 0
  title(1:3) = 'abc'
  flux(1, :) = s
end subroutine

! The hot functions are PURE and ELEMENTAL, and so have no probes.
module kernels
  implicit none
contains
  pure function laplace(u) result(r)
    real(8), intent(in) :: u(:,:)
    real(8) :: r(size(u,1),size(u,2))
    integer :: i,j
    r = 0
    do i=2,size(u,1)-1      ! wrong loop order
      do j=2,size(u,2)-1
        r(i,j) = u(i-1,j)+u(i+1,j)+u(i,j-1)+u(i,j+1)-4*u(i,j)
      end do
    end do
  end function
  elemental function eos(x) result(p)
    real(8), intent(in) :: x
    real(8) :: p
    p = abs(x)**1.4d0
  end function
  subroutine norm(u,s)
    real(8), intent(in) :: u(:,:)
    real(8), intent(inout) :: s
    s = s + sum(u*u)
  end subroutine
end module
program heat
  use kernels
  implicit none
  real(8), allocatable :: u(:,:), p(:,:)
  real(8) :: s
  integer :: it
  allocate(u(2048,2048),p(2048,2048)); call random_number(u); s=0
  do it=1,3
    u = u + 0.1d0*laplace(u)
    p = eos(u)
    call norm(p,s)
  end do
  print *, s
end program

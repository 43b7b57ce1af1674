! about: OpenACC regions and the routines that they call stay as they are, and the first statement is a directive.
! build: gfortran -O2 -fopenacc
! visits: scale_all = 2
module kernels
  implicit none
contains
  integer function tripled(n)
    !$acc routine seq
    integer, intent(in) :: n
    tripled = 3 * n
  end function

  subroutine scale_all(a)
    integer, intent(inout) :: a(8)
    integer :: i
    !$acc parallel loop &
    !$acc copy(a)
    do i = 1, 8
      a(i) = tripled(a(i))
    end do
  end subroutine
end module

program main
  use kernels
  integer :: a(8) = 1
  call scale_all(a)
  call scale_all(a)
  print '(a,i0)', 'checksum ', sum(a)
end program

! about: Separate module procedures, type-bound ones, BLOCK, coarrays and IMPLICIT NONE (EXTERNAL) are probed without an implicit interface.
! build: gfortran -O2 -std=f2018 -fcoarray=single -fdefault-integer-8 -Wall -Werror -Wimplicit-interface
! visits: grow = 2
! visits: report = 1
! visits: bump = 3
! visits: noisy = 2
! path: main > grow > bump = 2
module shapes
  implicit none (type, external)
  type :: counter
    integer :: bump_count(2) = 0
  contains
    procedure :: bump
  end type
  interface
    module subroutine grow(c)
      class(counter), intent(inout) :: c
    end subroutine
    pure module function total(c) result(n)
      type(counter), intent(in) :: c
      integer :: n
    end function
    module subroutine report(c)
      type(counter), intent(in) :: c
    end subroutine
  end interface
contains
  subroutine bump(self)
    class(counter), intent(inout) :: self
    select type (self)
    type is (counter)
      self%bump_count = self%bump_count + 1
    class default
      return
    end select
  end subroutine

  impure elemental subroutine noisy(n)
    integer, intent(in) :: n
    print '(i0)', n
  end subroutine
end module

submodule (shapes) shapes_body
contains
  module procedure grow
    data: block
      interface
        subroutine unused()
        end subroutine
      end interface
      call c%bump()
    end block data
  end procedure
  module procedure total
    n = sum(c%bump_count)
  end procedure
  module subroutine report(c)
    type(counter), intent(in) :: c
    print '(a,i0)', 'checksum ', total(c)
  end subroutine
end submodule

program main
  use shapes
  implicit none (type, external)
  type(counter) :: c
  integer :: shared[*], i
  !GCC$ unroll 2
  do i = 1, 2
    call grow(c)
  end do
  critical
    shared[1] = 1
    call c%bump()
  end critical
  sync all
  call noisy(c%bump_count + shared)
  call report(c)
end program

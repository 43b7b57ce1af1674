! about: Objects, finalisers, derived-type output, and keywords used as names.
! build: gfortran -O2 -std=f2018 -fcoarray=single -fcheck=all
! visits: area = 2
! visits: add = 1
! visits: assign = 1
! visits: show = 1
! visits: finish = 1
! visits: from_c = 1
! visits: padded = 1
! visits: rank_of = 1
! visits: leave_early = 3
! visits: apply = 1
! visits: function = 1
! visits: keywords = 1
! visits: empty = 1
! visits: one_line = 1
! visits: each = 3
! visits: cell = 1
! visits: a_name_of_sixty_three_characters_which_is_the_longest_permitted = 1
! path: apply > inner = 1
! path: forms > quit = 1
module shapes
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  private
  public :: square, handle, from_c, padded, rank_of, leave_early, apply, each, cell
  type, abstract :: shape
  contains
    procedure(area_of), deferred :: area
  end type
  abstract interface
    real function area_of(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
  type, extends(shape) :: square
    real :: side = 1
  contains
    procedure :: area, add, assign, show
    generic :: operator(+) => add
    generic :: assignment(=) => assign
    generic :: write(formatted) => show
  end type square
  type handle
    integer :: n = 0
  contains
    final :: finish
  end type
  integer, target :: store(2) = 0
contains
  real function area(self)
    class(square), intent(in) :: self
    area = self%side**2
  end
  type(square) function add(a, b) result(c)
    class(square), intent(in) :: a, b
    c%side = a%area() + b%area()
  end function
  subroutine assign(a, b)
    class(square), intent(out) :: a
    type(square), intent(in) :: b
    a%side = b%side
  endsubroutine
  subroutine show(self, unit, iotype, list, iostat, iomsg)
    class(square), intent(in) :: self
    integer, intent(in) :: unit, list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
10  format (f5.1, ' return; end ! &')
    write (unit, 10, iostat=iostat) self%side
  end subroutine
  subroutine finish(self)
    type(handle), intent(inout) :: self
    print *, 'final', self%n
  end subroutine
  integer(c_int) function from_c(x) bind(c, name='From_C') result(y)
    integer(c_int), value :: x
    enum, bind(c)
      enumerator :: one = 1
    end enum
    namelist /group/ x
    y = x + one
  end function
  character(len=2*len(s)) function padded(s)
    character(*), intent(in) :: s
    padded = s // 'a&
      ! a comment between
      &b'; ret&
      &urn
  end function
  integer function rank_of(x)
    integer, intent(in) :: x(..)
    select rank (x)
    rank (1)
      rank_of = 1; return
    rank default
      rank_of = -1
    end select
  end function
  subroutine leave_early(x)
    class(*), intent(in) :: x
    outer: block
      integer, allocatable :: t(:)
      t = [1, 2]
      select type (x)
      type is (integer)
        associate (y => x + 1)
          if (y > 2) return
        end associate
      class default
        exit outer
      end select
      where (t > 1) t = 0
      print *, t
    end block outer
  end subroutine
  subroutine apply(f)
    interface
      subroutine f()
      end subroutine
    end interface
    call f
  end subroutine
  impure elemental subroutine each(x)
    integer, intent(inout) :: x
    x = x + 1
  end subroutine
  function cell(i)
    integer, pointer :: cell
    integer, intent(in) :: i
    cell => store(i)
  end function
end module
subroutine function(end)
  integer end
  end = 1
end subroutine function
subroutine keywords
  integer return, contains, entry, call(2), if(2), data, interface, stop, type, block
  call(1) = 1
  return = 2; contains = 3; entry = 4; data = 5; interface = 6; stop = 7; type = 8; block = 9
  if(1) = 2
  if (if(1) > 1) return = return + call(1)
  print *, return, contains, entry, data, interface, stop, type, block
end
subroutine empty
end
subroutine one_line(i); integer i; i = i + 1; if (i > 0) return; i = 0; end subroutine
subroutine a_name_of_sixty_three_characters_which_is_the_longest_permitted(i)
  integer i
  if (i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0 .and. i > 0) return
  i = 0
end subroutine a_name_of_sixty_three_characters_which_is_the_longest_permitted
program forms
  use shapes
  type(square) :: a, b
  integer :: v(3) = 0, n, co[*]
  b = a + a
  print '(dt)', b
  block
    type(handle) :: h
    h%n = 4
  end block
  print *, from_c(1), padded('xyz'), rank_of(v)
  call leave_early(1); call leave_early(2); call leave_early(1.0)
  call apply(inner)
  call function(n); call keywords; call empty; call one_line(n)
  call each(v)
  cell(1) = 3
  do concurrent (i = 1:3); v(i) = v(i) + i; end do
  critical
    co = n
  end critical
  sync all
  call a_name_of_sixty_three_characters_which_is_the_longest_permitted(n)
  call quit
contains
  subroutine inner
    print *, 'inner'
  end subroutine
  subroutine quit
    print *, v, co[1]
    stop
  end subroutine
end

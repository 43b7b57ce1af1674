! Allocates, leaks, and writes a file that it leaves to the library to close.
program records
  implicit none
  real(8), allocatable :: field(:), back(:)
  allocate(field(1000), back(1000))
  field = 1
  call lose(250)
  open(10, file='closed.dat', form='unformatted')
  write(10) field
  rewind(10)
  read(10) back
  close(10)
  open(11, file='unclosed.dat')
  write(11, '(F8.1)') sum(back)
  deallocate(field, back)
contains
  subroutine lose(count)
    integer, intent(in) :: count
    integer, pointer, volatile :: lost(:)
    allocate(lost(count))
    lost = 0
  end subroutine
end program

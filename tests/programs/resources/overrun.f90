! Runs off the end of an allocatable array.
program overrun
  implicit none
  real(8), allocatable :: field(:)
  integer :: i
  allocate(field(100))
  do i = 1, 101 + command_argument_count()
    field(i) = i
  end do
end program

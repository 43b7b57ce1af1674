! As planted.c, in the ways of Fortran.
module kinds
  implicit none
  logical :: is_twin
  real(8) :: u(2048, 2048)
  real(8), volatile :: sink, exponent = 3
contains
  subroutine unoptimised()
    integer(8) :: i, state
    state = 1
    do i = 1, 60000000 ! unoptimised
      state = ieor(state, ieor(i, i / 8) * 5 + iand(i, 7_8) * iand(i, 9_8) - ieor(i, 85_8) * ior(i, 3_8))
    end do
    sink = state
  end subroutine

  subroutine scalar_loop()
    integer :: round, i, j
    do round = 1, 1200
      if (is_twin) then
        do i = 2, 512
          do j = 1, 128
            u(j, i) = u(j, i - 1) * 0.5 + 1
          end do
        end do
        cycle
      end if
      do j = 1, 128
        do i = 2, 512 ! scalar_loop
          u(i, j) = u(i - 1, j) * 0.5 + 1
        end do
      end do
    end do
  end subroutine

  subroutine strided_loop()
    integer :: round, i, j
    do round = 1, 10
      if (is_twin) then
        u(:1024, :) = u(:1024, :) + round
        cycle
      end if
      do i = 1, 1024
        do j = 1, 2048 ! strided_loop
          u(i, j) = u(i, j) + round
        end do
      end do
    end do
  end subroutine

  subroutine library_time()
    integer :: i
    do i = 1, 10000000
      if (is_twin) then
        sink = (i + 0.5d0)**3
      else
        sink = (i + 0.5d0)**exponent ! library_time
      end if
    end do
  end subroutine

  ! The statement needs a temporary array, and the loop does not.
  subroutine reverse(a)
    real(8) :: a(:), kept
    integer :: i, n
    n = size(a)
    if (is_twin) then
      do i = 1, n / 2
        kept = a(i); a(i) = a(n + 1 - i); a(n + 1 - i) = kept
      end do
    else
      a = a(n:1:-1) ! allocation page_faults
    end if
  end subroutine

  subroutine reverse_often(length, rounds)
    integer :: length, rounds, round
    real(8), allocatable :: a(:)
    allocate (a(length), source=1d0)
    do round = 1, rounds
      call reverse(a)
    end do
    sink = a(1)
  end subroutine

  subroutine io()
    integer :: i
    open (10, file='out.dat', access='stream')
    if (is_twin) write (10) [(i, i=1, 100000)]
    do i = 1, merge(0, 100000, is_twin)
      write (10) i
      flush (10) ! io
    end do
    close (10)
  end subroutine

  subroutine blocked() ! blocked
    integer :: i
    do i = 1, merge(0, 1, is_twin)
      call sleep(1)
    end do
  end subroutine

  subroutine placement()
    integer :: i
    integer(8) :: state
    !$omp parallel num_threads(2) private(state)
    state = 1
    do i = 1, 100000000 ! placement
      state = iand(ieor(state, ishft(state, -7)) * 69069 + 1, 1099511627775_8)
    end do
    sink = state
    !$omp end parallel
  end subroutine
end module

program planted
  use kinds
  character(20) :: kind
  call get_command_argument(1, kind)
  is_twin = command_argument_count() > 1
  if (kind == 'unoptimised') call unoptimised()
  if (kind == 'scalar_loop') call scalar_loop()
  if (kind == 'strided_loop') call strided_loop()
  if (kind == 'library_time') call library_time()
  if (kind == 'allocation') call reverse_often(2, 10000000)
  if (kind == 'page_faults') call reverse_often(4500000, 8)
  if (kind == 'io') call io()
  if (kind == 'blocked') call blocked()
  if (kind == 'placement') call placement()
end program

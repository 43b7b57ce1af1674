! heavy takes 50%, medium 30% and light 20%: in a module, external, and internal.
module Work
contains
  subroutine Burn(seconds)
    real :: seconds, start, now
    integer, volatile :: counter
    call cpu_time(start)
    do
      do i = 1, 100000
        counter = i
      end do
      call cpu_time(now)
      if (now - start >= seconds) exit
    end do
  end subroutine
  subroutine Heavy(unit)
    call Burn(5 * unit)
  end subroutine
end module

subroutine MEDIUM(unit)
  use Work
  call Burn(3 * unit)
end subroutine

program Shares
  use Work
  character(16) :: word
  call get_command_argument(1, word)
  read (word, *) seconds
  call Heavy(seconds / 10)
  call MEDIUM(seconds / 10)
  call Light(seconds / 10)
contains
  subroutine Light(unit)
    call Burn(2 * unit)
  end subroutine
end program

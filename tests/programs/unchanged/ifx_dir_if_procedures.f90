! Whichever branches ifx takes, main calls `step` once, and `step` calls `leaf` once; twice without -DEXTRA.
module parts
  integer, parameter :: level = 2
contains
!DEC$ IF DEFINED(EXTRA)
  subroutine step(n)
    integer n
    n = 1
!DEC$ ELSE
  subroutine step(m)
    integer m, n
    n = 2
    m = n
!DEC$ ENDIF
    call leaf(n)
!DIR$ IF (level == 1)
    this is no Fortran
!DIR$ ELSEIF DEFINED(EXTRA) .AND. DEFINED(__linux__)
    return
  end subroutine
!DIR$ ELSE
    call leaf(n)
  end subroutine
!DIR$ ENDIF
  subroutine leaf(n)
!DEC$ IF DEFINED(_WIN32)
    return
!DEC$ ENDIF
    print *, n
  end subroutine
end module

!DEC$ DEFINE WITH_MAIN
!DEC$ IF DEFINED(WITH_MAIN)
use parts
include 'calls.inc'
print *, n
end
!DEC$ ENDIF

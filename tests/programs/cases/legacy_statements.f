! about: Old and vendor statements that jump, and units whose first lines mislead.
! build: gfortran -O2 -std=legacy -fdec -fcray-pointer -fno-automatic -fd-lines-as-comments
! visits: signof = 3
! visits: jumps = 2
! visits: reader = 1
! visits: holler = 1
! visits: name = 1
! visits: other = 1
! visits: dec = 1
! visits: wide = 1
! visits: arrays = 1
! visits: loops = 1
! visits: main = 1
      BLOCK DATA
      COMMON /C/ K
      DATA K /3/
      END
      INTEGER FUNCTION SIGNOF(X)
      SIGNOF = 0
      IF (X) 10, 99, 20
   10 SIGNOF = -1
      GO TO 99
   20 SIGNOF = 1
   99 END
      SUBROUTINE JUMPS(I)
      ASSIGN 30 TO L
      GO TO (10, 20), I
   10 GO TO L, (30)
   20 IF (I .GT. 0) R E T U R N
   30 RETURN
      END
      SUBROUTINE READER
      CHARACTER*2 S
      DATA S /'ab'/
      READ (S, *, ERR=9, END=9) I
      PRINT *, I
    9 END
      SUBROUTINE HOLLER
      INTEGER W(2)
      DATA W /4H'!;(, 4HEND /
      WRITE (*, 1) W
    1 FORMAT (9H ;RETURN', 2A4)
      RE
C     between
     1TURN
      E N D
      CHARACTER*(*) FUNCTION NAME(I)
      CHARACTER*(*) OTHER
      NAME = 'name'
      ENTRY OTHER(I)
      OTHER = 'other'
      END
      SUBROUTINE DEC
      STRUCTURE /P/
        UNION
          MAP
            INTEGER A
          END MAP
          MAP
            REAL B
          END MAP
        END UNION
      END STRUCTURE
      RECORD /P/ R
      BYTE Z
      AUTOMATIC Z
      INTEGER T(2), U(2), N$1/4/
      POINTER (IP, T)
      PARAMETER Q = 2
      R.A = 1
D     RETURN
      IP = LOC(U)
      T(1) = 5
      TYPE *, R.A, T(1), N$1, Q
      END
      REAL*8 FUNCTION WIDE(X)
      IMPLICIT REAL*8 (A-H, O-Z)
      F(Y) = Y + 1
      DATA C /2D0/
      G(Y) = F(Y) * C
      WIDE = G(X)
      END
      SUBROUTINE ARRAYS(I)
      REAL FUNCTIONA(2)
      CHARACTER S*4
      COMMON /D/ V(2)
      S(1:2) = 'ab'
      V(I) = 2
      DO 10 J = 1. 5
      PRINT *, V(I), S(1:2), DO10J
      END
      SUBROUTINE LOOPS(N)
      DO 10 I = 1, 3
      DO 10 J = 1, 3
      N = N + 1
   10 IF (N .GT. 6) RETURN
      END
      INTEGER SIGNOF
      CHARACTER*5 NAME, OTHER
      REAL*8 WIDE
      COMMON /C/ K
      PRINT *, SIGNOF(-1.), SIGNOF(0.), SIGNOF(1.), NAME(1), OTHER(1)
      CALL JUMPS(1)
      CALL JUMPS(2)
      CALL READER
      CALL HOLLER
      CALL DEC
      CALL ARRAYS(1)
      CALL LOOPS(K)
      PRINT *, WIDE(1D0), K
      END

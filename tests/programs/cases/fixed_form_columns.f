! about: Blanks inside words, tabs, Hollerith text, sequence numbers and a RETURN that ends a DO loop all keep their meaning.
! build: gfortran -O2 -std=legacy
! visits: scan = 2
! visits: packed = 2
! visits: tabbed = 2
! visits: late = 2
! path: main > late = 2
      PRO GRAM MA IN
      INTEGER*4 H(2), END, CALL
      REAL FUNCTIONX(3)
      DATA H /4H';!(, 4HEND /
      END = 0
      DO 5 I = 1. 2
      DO 10 CALL = 1, 2
         C A L L SCAN(CALL, END)
         CALL PACKED(CALL, END)
         CALL TABBED(CALL, END)
   10 CALL LATE(CALL, END)
      WRITE (*, 20) H, END
   20 FORMAT (9HIT'S ! ; ,2A4,1X5H"SUM ,I0)
      E N
     &D

      SUB ROUTINE SC AN(N, K)
      DO 10 I = 1, 3
      DO 10, J = 1, 3
      K = K + 1
   10 IF (N * I * J .EQ. 12) RE TURN
      K = K + 100
      END

      SUBROUTINE PACKED(N, K); K = K + 1; IF (N .EQ. 1) RETURN; K = K*2 00000010
      PRINT *, LEN('A
     !B'); IF (K .LT. 0) RETURN                                         +1
 9 9  END                                                               00000030

	SUBROUTINE TABBED(N,
	1 K)
	IF (N .EQ. 1) GOTO 7
	K = K + 1000
7	RETURN
	END

      SUBROUTINE LATE(N, K)
                                                           IF (N .EQ. 2)IGNORED
C     A COMMENT INSIDE THE STATEMENT
     $RETURN
     0K = K + 7
      END

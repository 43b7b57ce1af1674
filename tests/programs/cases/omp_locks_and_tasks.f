! about: Lock calls end a DO loop or hang on a logical IF, a worksharing loop shares its label with the loop around it, and tasks may be cancelled.
! build: gfortran -O2 -fopenmp -std=legacy
! visits: omp_init_lock = 1
! visits: omp_set_lock = 12
! visits: omp_unset_lock = 13
! visits: omp_test_lock = 1
! visits: omp do = 6
! visits: omp ordered = 12
! visits: omp taskloop = 1
! visits: omp taskloop body = 5
! visits: omp taskgroup = 1
! visits: omp task = 3
! visits: omp target = 1
! visits: count = 8
      PROGRAM MAIN
      INCLUDE 'omp_lib.h'
      INTEGER(OMP_LOCK_KIND) LOCK
      LOGICAL GOT
      CALL OMP_INIT_LOCK(LOCK)
      N = 0
*$OMP PARALLEL
      DO 10 J = 1, 3
*$OMP DO ORDERED
      DO 10 I = 1, 4
*$OMP ORDERED
         N = 2 * N + I
*$OMP END ORDERED
C$       IF (I .GT. 0) CALL OMP_SET_LOCK(LOCK)
   10 CALL OMP_UNSET_LOCK(LOCK)
*$OMP END PARALLEL
      GOT = OMP_TEST_LOCK(LOCK)
      IF (GOT) CALL OMP_UNSET_LOCK(LOCK)
c$omp parallel master
c$omp+taskloop shared(n)
      DO I = 1, 5
         CALL COUNT(N)
      END DO
!$omp taskgroup
      DO 20 I = 1, 3
!$omp task shared(n)
         CALL COUNT(N)
!$omp cancel taskgroup if (i .gt. 5)
!$omp cancellation point taskgroup
!$omp end task
   20 CONTINUE
!$omp end taskgroup
!$omp target teams distribute parallel do reduction(+:n)
      DO 30 I = 1, 4
   30 N = N + KUBE(I)
      PRINT '(A,I0)', 'checksum ', N
      END

      SUBROUTINE COUNT(N)
!$OMP ATOMIC
      N = N + 1
      END

      FUNCTION KUBE(I)
      KUBE = I**3
      END

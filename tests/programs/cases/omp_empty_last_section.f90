! about: LASTPRIVATE copies out what gfortran would, although the last sections are empty.
! build: gfortran -fopenmp
! visits: omp section = 2
program last_section
  integer :: x
  x = 0
  ! The sleeps leave any further section to a thread that has not set x.
  !$omp parallel sections lastprivate (x) firstprivate (x) num_threads (3)
  !$omp section
  x = 1
  call sleep(1)
  !$omp section
  x = 2
  call sleep(1)
  !$omp section
  !$omp section
  ! Nothing here.
  !$omp end parallel sections
  print *, x
end

! One directive of each kind that would be changed for a tested compiler.
program insertions
  integer :: total, i
  total = 0
  !$omp parallel
  !$omp do
  do i = 1, 8
    call add(total, i)
  end do
  !$omp single
  call add(total, 1)
  !$omp end single
  !$omp parallel num_threads(1)
  call add(total, 2)
  !$omp end parallel
  !$omp end parallel
  !$omp parallel do
  do i = 1, 8
    call add(total, i)
  end do
  !$omp parallel default(none) shared(total)
  call add(total, 3)
  !$omp end parallel
  print '(i0)', total
end program

subroutine add(total, value)
  integer :: total, value
  !$omp atomic
  total = total + value
end subroutine

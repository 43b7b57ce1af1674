! Two threads take a simple lock and, twice over, a nestable one.
program locks
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: simple(2)
  integer(omp_nest_lock_kind) :: nested
  call omp_init_lock(simple(2))
  call omp_init_nest_lock(nested)
  !$omp parallel num_threads(2)
  call omp_set_lock(simple(1 + 1))
  call omp_unset_lock(simple(2))
  call omp_set_nest_lock(nested)
  call omp_set_nest_lock(nested)
  call omp_unset_nest_lock(nested)
  if (.true.) call omp_unset_nest_lock(nested)
  !$omp end parallel
end program

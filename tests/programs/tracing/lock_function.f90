! The lock is the result of a function, which must run once for each mention.
program lock_function
  use omp_lib
  implicit none
  integer(omp_lock_kind), target :: locks(2)
  integer :: calls = 0
  call omp_init_lock(locks(1))
  call omp_set_lock(pick(1))
  call omp_unset_lock(pick(1))
  print '(i0)', calls
contains
  function pick(i)
    integer, intent(in) :: i
    integer(omp_lock_kind), pointer :: pick
    calls = calls + 1
    pick => locks(i)
  end function
end program

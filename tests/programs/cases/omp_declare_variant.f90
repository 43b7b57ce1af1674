! about: A variant replaces the calls of its own base procedure, and not those of the probes.
! build: gfortran -fopenmp
! visits: base = 1
! visits: in_team = 1
! visits: named = 0
! visits: on_gnu = 1
module choices
  implicit none (type, external)
contains
  subroutine in_team(x)
    integer :: x
    x = x + 10
  end subroutine

  subroutine base(x)
    !$omp declare variant (base: in_team) match (construct={parallel})
    integer :: x
    x = x + 1
  end subroutine

  subroutine on_gnu(x)
    integer :: x
    x = x + 100
  end subroutine

  subroutine named(x)
    !$omp declare variant (on_gnu) match (implementation={vendor(gnu)})
    integer :: x
    x = x + 1000
  end subroutine
end module

program variants
  use choices
  integer :: x = 0
  call base(x)
  !$omp parallel num_threads(1)
  call base(x)
  !$omp end parallel
  call named(x)
  print *, x
end

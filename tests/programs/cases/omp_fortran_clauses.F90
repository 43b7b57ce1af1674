! about: Constructs with the rarer clauses, conditional lines, and jumps inside blocks.
! build: gfortran -O2 -fopenmp
! visits: omp parallel = 26
! visits: omp task = 7
! visits: omp taskloop = 2
! visits: omp masked = 2
! visits: omp scope = 2
! visits: omp critical = 2
! visits: omp workshare = 2
! visits: omp section = 3
! visits: omp teams = 1
! visits: omp target = 1
! visits: fib = 5
! path: omp parallel > orphan > omp do = 2
#define THREADS 2
module data
  implicit none
  type pair
    integer :: a = 0
  end type
  integer :: tp = 5
  !$omp threadprivate(tp)
contains
  recursive integer function fib(n) result(f)
    integer, value :: n
    integer :: a, b
    f = n
    if (n < 2) return
    !$omp task shared(a) untied final(n < 3)
    a = fib(n - 1)
    !$omp end task
    !$omp task shared(b) default(none) firstprivate(n)
    b = fib(n - 2)
    !$omp endtask
    !$omp taskwait
    f = a + b
  end function
  subroutine orphan(v)
    !$ use omp_lib
    integer :: v(:), i
    integer, save :: mine
    !$omp threadprivate(mine)
    !$omp do schedule(guided)
    rows: do i = 1, size(v)
      if (i == 2) cycle rows
      v(i) = v(i) + i
    end do rows
  end subroutine
end module
program clauses
  use data
  use omp_lib
  implicit none
  type(pair) :: p
  integer :: i, j, k, r, x, v(4), m(2, 2), c
  integer, allocatable :: h(:)
  common /blk/ c
  !$omp declare reduction(join : pair : omp_out%a = omp_out%a + omp_in%a) initializer(omp_priv = pair(0))
  r = 0; x = 0; v = 0; c = 1; k = 0; h = [0, 0]
  !$OMP PARALLEL DO REDUCTION(join:p), COPYIN(tp) NUM_THREADS(THREADS) & ! why
  !$OMP& FIRSTPRIVATE(c) LASTPRIVATE(c) &
#ifdef NEVER
  !$OMP& NONSENSE &
#endif
  !$OMP LINEAR(k:2) REDUCTION(+:h)
  do i = 1, 4; p%a = p%a + tp; c = i; k = k + 2; h(1) = h(1) + i; end do
  !$omp parallel do default(private) shared(m) collapse(2) ordered(2)
  do i = 1, 2
    do j = 1, 2
      !$omp ordered depend(sink: i - 1, j)
      m(i, j) = i + j
      !$omp ordered depend(source)
    end do
  end do
  !$omp end parallel do
  if (r == 0) goto 10
  r = 100
10 continue
  !$omp parallel default(none) shared(v, r, x)
  call orphan(v)
  !$omp scope reduction(+:r)
  r = r + 1
  !$omp end scope nowait
  !$omp critical (Name) hint(omp_sync_hint_none)
  if (x > 0) goto 20
  x = x + 1
20 continue
  !$omp end critical (name)
  !$omp end parallel
  !$omp parallel workshare
  where (v > 1) v = v * 2
  forall (i = 1:2) m(i, i) = 0
  !$omp end parallel workshare
  !$omp parallel masked filter(1)
  j = fib(3)
  !$omp end parallel masked
  !$omp parallel masked taskloop simd reduction(+:r) grainsize(2)
  do i = 1, 8
    r = r + i
  end do
  !$omp parallel master taskloop lastprivate(i)
  do i = 1, 3
    v(i) = v(i) + 1
  end do
  !$omp end parallel master taskloop
  !$omp parallel do reduction(task, +:r)
  do k = 1, 3
    !$omp task in_reduction(+:r)
    r = r + k
    !$omp end task
  end do
  !$omp parallel sections reduction(+:x)
  x = x + 1
  !$omp section
  do k = 1, 2
    x = x + k
  end do
  !$omp section
  !$ x = x + &
  !$ & 7
  !$omp end parallel sections
  !$omp parallel loop reduction(+:r)
  do k = 1, 4
    r = r + k
  end do
  !$omp parallel do simd reduction(+:r) if(parallel: r > 0) safelen(2)
  do k = 1, 4
    r = r + k
  end do
  !$omp parallel
  block
    integer :: own
    !$omp atomic capture
    x = x + 1
    own = x
    !$omp end atomic
  end block
  !$omp teams num_teams(1) thread_limit(2)
  !$omp parallel num_threads(2)
  !$omp flush
  !$omp end parallel
  !$omp end teams
  !$omp target teams distribute parallel do map(v)
  do k = 1, 4
    v(k) = v(k) + 1
  end do
  print *, p, c, h, m, r, x, v, i, j, _OPENMP
end program

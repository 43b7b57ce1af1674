! A byte-order mark comes first.
! about: A byte-order mark, CRLF, Latin-1 text and a last line without its end change nothing.
! build: gfortran -O2 -fopenmp
! visits: greet = 4
! visits: omp do = 2
program main
	!$omp parallel do &
	!$omp schedule(static) ! größer
	do i = 1, 4
		call greet(i)
	end do
contains
	subroutine greet(n)
		if (n > 1) &
			return
		print '(i0)', len('é; &
		&ü')
	end subroutine
end
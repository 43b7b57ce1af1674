! about: ENTRY statements stand among the declarations and after a statement function, and the largest labels are taken.
! build: gfortran -O2 -std=legacy
! visits: twice = 1
! visits: doubled = 2
! visits: thrice = 3
! visits: note = 6
! path: main > doubled > note = 2
! path: main > thrice > note = 3
integer function twice(n)
  implicit none
  integer doubled, thrice
  entry doubled(n)
  integer n, scaled, k, m
  scaled(k, m) = k * m
  call note
  twice = scaled(n, 2)
  goto 99999
  entry thrice(n)
  call note
  thrice = scaled(n, 3)
99998 if (n > 100) return
99999 end function

subroutine note
end

integer, external :: twice, doubled, thrice
total = twice(1)
do i = 1, 2
  total = total + doubled(i)
end do
do i = 1, 3
  total = total + thrice(i)
end do
print '(a,i0)', 'checksum ', int(total)
end

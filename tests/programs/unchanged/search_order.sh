#!/bin/bash
# bash search_order.sh gfortran|flang-new-19|ifx
# Prints "same" for each of three builds in which rsinst takes a file from the folder that the plain compiler does.
fc=$1; mkdir src lib out
both() { $fc "$@" -o plain && rsinst -strict $fc "$@" -o probed && [ "$(./plain)" = "$(./probed)" ] && echo same; }
module_in() { (cd $1; printf "module origin\ncharacter(*), parameter :: place = '$1'\nend\n" > o.f90; $fc -c o.f90); }
for d in . src; do echo "character(*), parameter :: place = '$d'" > $d/place.inc; done
printf "include 'place.inc'\nprint *, place\nend\n" > src/inc.f90
both src/inc.f90
printf "use origin\nprint *, place\nend\n" > src/use.f90
out=-Jout; [ $fc = ifx ] && out="-module out"
module_in lib; module_in out
both $out -Ilib src/use.f90
module_in src
both $out src/use.f90

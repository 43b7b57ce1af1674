/* What the annotation subroutines for Fortran share. */
#ifndef RSINST_USER_FORTRAN_H
#define RSINST_USER_FORTRAN_H

#include "adapters/user/annotation.h"
#include "rsinst_regions.h"

#pragma GCC visibility push(hidden)

/* Compilers pass the length of a text as 4 or 8 bytes, and the low 4 are right in either case. */
typedef unsigned fortran_length;

/* A handle may be two default integers, and so less aligned than a pointer. */
typedef struct annotation *fortran_handle __attribute__((aligned(4)));

/* Without the blanks that pad it, and what follows a NUL. */
struct name rsinst_fortran_name(const char *text, fortran_length length);

/* The where that the rewriter gave for the current call, if any. */
struct source_line rsinst_take_source_line(void);

#pragma GCC visibility pop

#endif

! Score-P's macros, in a text that is both fixed and free form.
#include "scorep/SCOREP_User.inc"
#define PHASE SCOREP_USER_REGION_TYPE_PHASE
#define DYNAMIC SCOREP_USER_REGION_TYPE_DYNAMIC
#define WHOLE SCOREP_USER_METRIC_TYPE_UINT64
#define REAL SCOREP_USER_METRIC_TYPE_DOUBLE
      subroutine sized(n, method)
      implicit none
      integer n
      character(len=*) method
      SCOREP_USER_FUNC_DEFINE()
      SCOREP_USER_PARAMETER_DEFINE(p)
      SCOREP_USER_METRIC_LOCAL(cells)
      SCOREP_USER_FUNC_BEGIN("sized")
      SCOREP_USER_METRIC_INIT(cells, "cells", "cells", WHOLE, 1)
      SCOREP_USER_PARAMETER_INT64(p, "size", n)
      SCOREP_USER_PARAMETER_STRING(p, "method", method)
      SCOREP_USER_METRIC_UINT64(cells, 10)
      SCOREP_USER_FUNC_END()
      end

      program main
      implicit none
      integer i, on
      SCOREP_USER_REGION_DEFINE(step)
      SCOREP_USER_REGION_DEFINE(round)
      SCOREP_USER_REGION_DEFINE(shared)
      SCOREP_USER_METRIC_LOCAL(res)
      SCOREP_USER_METRIC_INIT(res, "residual", "", REAL, 0)
      SCOREP_USER_REGION_INIT(shared, "shared", 2)
      do 10 i = 1, 6
        SCOREP_USER_REGION_BEGIN(step, "time step", PHASE)
        call sized(merge(-1, 8, i <= 4), "cg   ")
        if (i > 0) SCOREP_USER_METRIC_DOUBLE(res, 0.25)
   10   SCOREP_USER_REGION_END(step)
      do i = 1, 2
        SCOREP_USER_REGION_BEGIN(round, "round", DYNAMIC)
        SCOREP_USER_REGION_ENTER(shared)
        if (i > 0) SCOREP_USER_REGION_END(shared)
        SCOREP_USER_REGION_END(round)
      end do
      SCOREP_RECORDING_OFF()
      SCOREP_RECORDING_IS_ON(on)
      call sized(3, "unseen")
      SCOREP_RECORDING_ON()
      SCOREP_USER_REGION_BY_NAME_BEGIN("output", 0)
      print '(i0)', on
      SCOREP_USER_REGION_BY_NAME_END("output")
      end

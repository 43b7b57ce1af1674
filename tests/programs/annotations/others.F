! The annotations of EPIK, POMP, TAU and rsinst, in both fixed and free form.
#include "epik_user.inc"
      integer function early(leaves)
      logical leaves
!$POMP INST BEGIN(Pomp_region)
      early = 1
      if (leaves) then
!$pomp inst altend(Pomp_region)
        return
      end if
      early = 0
!$POMP INST END(Pomp_region)
      end

      subroutine marked()
      EPIK_FUNC_REG("marked")
      EPIK_USER_REG(inner, "epik region")
      EPIK_FUNC_START()
      EPIK_USER_START(inner)
      EPIK_USER_END(inner)
      EPIK_FUNC_END()
      end

      program main
      use rsinst
      implicit none
      integer i, total, early
      integer :: timer(2) = 0, phase(2) = 0, event(2) = 0
!$POMP INST INIT
      call TAU_PROFILE_INIT()
      call TAU_PROFILE_TIMER(timer, 'tau timer')
      call TAU_REGISTER_EVENT(event, 'tau event')
      call TAU_PROFILE_SET_NODE(0)
      call TAU_METADATA('solver', 'cg')
      total = 0
      do i = 0, 2
        call TAU_PHASE_CREATE_STATIC(phase, 'tau phase')
        call TAU_PHASE_START(phase)
        call TAU_PROFILE_START(timer)
        call TAU_START('tau name')
        call TAU_EVENT(event, 2d0)
        call TAU_STOP('tau name')
        call TAU_PROFILE_STOP(timer)
        call TAU_PHASE_STOP(phase)
        total = total + early(i == 1)
        call marked()
        call rsinst_begin('own')
        call rsinst_parameter('odd', mod(i, 2))
        call rsinst_metric('time', 5)
        call rsinst_end('own')
      end do
      EPIK_PAUSE_START()
      call marked()
      EPIK_PAUSE_END()
      call TAU_DISABLE_INSTRUMENTATION()
      call marked()
      call TAU_ENABLE_INSTRUMENTATION()
!$POMP INST OFF
      call marked()
!$omp parallel
      call marked()
!$omp end parallel
!$POMP INST ON
!$POMP NOINSTRUMENT
!$omp parallel
!$omp end parallel
!$POMP INSTRUMENT
!$omp parallel
!$omp end parallel
      print '(i0)', total
      end

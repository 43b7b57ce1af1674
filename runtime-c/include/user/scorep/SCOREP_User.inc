! The annotations of Score-P for preprocessed Fortran, in either form, recorded by rsinst.
! Expansions are short, so that they stay within the line.
#ifndef RSINST_SCOREP_USER_INC
#define RSINST_SCOREP_USER_INC
#define SCOREP_USER_REGION_TYPE_COMMON 0
#define SCOREP_USER_REGION_TYPE_FUNCTION 1
#define SCOREP_USER_REGION_TYPE_LOOP 2
#define SCOREP_USER_REGION_TYPE_DYNAMIC 4
#define SCOREP_USER_REGION_TYPE_PHASE 8
#define SCOREP_USER_METRIC_TYPE_INT64 0
#define SCOREP_USER_METRIC_TYPE_UINT64 1
#define SCOREP_USER_METRIC_TYPE_DOUBLE 2
#define SCOREP_USER_METRIC_CONTEXT_GLOBAL 0
#define SCOREP_USER_METRIC_CONTEXT_CALLPATH 1
#define SCOREP_USER_INVALID_REGION 0
#define SCOREP_USER_REGION_HANDLE integer(8)
#define SCOREP_USER_PARAMETER_DEFINE(h)
! Rewinding concerns traces, and topologies the display of ranks; neither changes a profile.
#define SCOREP_USER_REWIND_DEFINE(h)
#define SCOREP_USER_REWIND_POINT(h,n) continue
#define SCOREP_USER_REWIND_CHECK(h,v) continue
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(t)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(t,n,d) continue
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(t,s,p,n) continue
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(t) continue
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(t,d,c) continue
#ifdef SCOREP_USER_ENABLE
#define SCOREP_USER_REGION_DEFINE(h) integer(8)::h=0
#define SCOREP_USER_REGION_INIT(h,n,t) call rsinst_f_init(h,n,t)
#define SCOREP_USER_REGION_ENTER(h) call rsinst_f_enter(h)
#define SCOREP_USER_REGION_BEGIN(h,n,t) call rsinst_f_begin(h,n,t)
#define SCOREP_USER_REGION_END(h) call rsinst_f_end(h)
#define SCOREP_USER_REGION_BY_NAME_BEGIN(n,t) call rsinst_f_named(n,t)
#define SCOREP_USER_REGION_BY_NAME_END(n) call rsinst_end(n)
#define SCOREP_USER_FUNC_DEFINE() integer(8)::rsinst_fn=0
#define SCOREP_USER_FUNC_BEGIN(n) call rsinst_f_begin(rsinst_fn,n,1)
#define SCOREP_USER_FUNC_END() call rsinst_f_end(rsinst_fn)
#define SCOREP_USER_PARAMETER_INT64(h,n,v) call rsinst_parameter_i8(n,(v)+0_8)
#define SCOREP_USER_PARAMETER_UINT64(h,n,v) call rsinst_parameter_u8(n,(v)+0_8)
#define SCOREP_USER_PARAMETER_STRING(h,n,v) call rsinst_parameter_s(n,v)
#define SCOREP_USER_METRIC_LOCAL(m) integer(8)::m=0
#define SCOREP_USER_METRIC_INIT(m,n,u,t,c) call rsinst_f_metric(m,n,u,t,c)
#define SCOREP_USER_METRIC_INT64(m,v) call rsinst_f_i8(m,(v)+0_8)
#define SCOREP_USER_METRIC_UINT64(m,v) call rsinst_f_i8(m,(v)+0_8)
#define SCOREP_USER_METRIC_DOUBLE(m,v) call rsinst_f_r8(m,(v)+0._8)
#define SCOREP_RECORDING_OFF() call rsinst_pause()
#define SCOREP_RECORDING_ON() call rsinst_resume()
#define SCOREP_RECORDING_IS_ON(l) call rsinst_f_is_on(l)
#else
#define SCOREP_USER_REGION_DEFINE(h)
#define SCOREP_USER_REGION_INIT(h,n,t) continue
#define SCOREP_USER_REGION_ENTER(h) continue
#define SCOREP_USER_REGION_BEGIN(h,n,t) continue
#define SCOREP_USER_REGION_END(h) continue
#define SCOREP_USER_REGION_BY_NAME_BEGIN(n,t) continue
#define SCOREP_USER_REGION_BY_NAME_END(n) continue
#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN(n) continue
#define SCOREP_USER_FUNC_END() continue
#define SCOREP_USER_PARAMETER_INT64(h,n,v) continue
#define SCOREP_USER_PARAMETER_UINT64(h,n,v) continue
#define SCOREP_USER_PARAMETER_STRING(h,n,v) continue
#define SCOREP_USER_METRIC_LOCAL(m)
#define SCOREP_USER_METRIC_INIT(m,n,u,t,c) continue
#define SCOREP_USER_METRIC_INT64(m,v) continue
#define SCOREP_USER_METRIC_UINT64(m,v) continue
#define SCOREP_USER_METRIC_DOUBLE(m,v) continue
#define SCOREP_RECORDING_OFF() continue
#define SCOREP_RECORDING_ON() continue
#define SCOREP_RECORDING_IS_ON(l) l=0
#endif
#endif

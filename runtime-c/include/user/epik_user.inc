! The annotations of EPIK for preprocessed Fortran, in either form, recorded by rsinst.
#ifndef RSINST_EPIK_USER_INC
#define RSINST_EPIK_USER_INC
#define EPIK_FLUSH_TRACE() continue
#ifdef EPIK
#define EPIK_USER_REG(h,n) character(*),parameter::h=n
#define EPIK_USER_START(h) call rsinst_begin(h)
#define EPIK_USER_END(h) call rsinst_end(h)
#define EPIK_FUNC_REG(n) character(*),parameter::epik_fn=n
#define EPIK_FUNC_START() call rsinst_f_named(epik_fn,1)
#define EPIK_FUNC_END() call rsinst_end(epik_fn)
#define EPIK_PAUSE_START() call rsinst_pause()
#define EPIK_PAUSE_END() call rsinst_resume()
#else
#define EPIK_USER_REG(h,n)
#define EPIK_USER_START(h) continue
#define EPIK_USER_END(h) continue
#define EPIK_FUNC_REG(n)
#define EPIK_FUNC_START() continue
#define EPIK_FUNC_END() continue
#define EPIK_PAUSE_START() continue
#define EPIK_PAUSE_END() continue
#endif
#endif

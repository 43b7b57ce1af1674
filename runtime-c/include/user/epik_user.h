/* EPIK's annotations for C and C++, recorded by rsinst. */
#ifndef RSINST_EPIK_USER_H
#define RSINST_EPIK_USER_H

/* A profile is always on disk. */
#define EPIK_FLUSH_TRACE()

#ifdef EPIK
#include "rsinst_entries.h"

#define EPIK_USER_REG(region, name) static const char *const region __attribute__((__unused__)) = (name);
#define EPIK_USER_START(region) RSINST_BEGIN_(region, 0);
#define EPIK_USER_END(region) RSINST_END_(region);
#define EPIK_FUNC_START() RSINST_BEGIN_(__func__, RSINST_FUNCTION_);
#define EPIK_FUNC_END() RSINST_END_(__func__);
#define EPIK_TRACER(name) RSINST_SCOPE_(name, 0);
#define EPIK_PAUSE_START() link_with_rsinst_user_pause(RSINST_HERE_);
#define EPIK_PAUSE_END() link_with_rsinst_user_resume();

#else

#define EPIK_USER_REG(region, name)
#define EPIK_USER_START(region)
#define EPIK_USER_END(region)
#define EPIK_FUNC_START()
#define EPIK_FUNC_END()
#define EPIK_TRACER(name)
#define EPIK_PAUSE_START()
#define EPIK_PAUSE_END()

#endif
#endif

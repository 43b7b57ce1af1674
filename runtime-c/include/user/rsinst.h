/* rsinst's own annotations for C and C++. They do nothing, and evaluate nothing, unless built with `rsinst -user`. */
#ifndef RSINST_H
#define RSINST_H

#ifdef RSINST_USER
#include "rsinst_entries.h"

/* A region from a beginning to the end with the same name. */
#define RSINST_BEGIN(name) RSINST_BEGIN_(name, 0)
#define RSINST_BEGIN_PHASE(name) RSINST_BEGIN_(name, RSINST_PHASE_)
#define RSINST_END(name) RSINST_END_(name)

/* A declaration: a region until its block is left. */
#define RSINST_SCOPE(name) RSINST_SCOPE_(name, 0)

/* Books the rest of the innermost region's visit under `name=value`. */
#define RSINST_PARAMETER(name, integer) link_with_rsinst_user_parameter_int64(RSINST_TEXT_(name), integer)
#define RSINST_PARAMETER_TEXT(name, text) link_with_rsinst_user_parameter_text(RSINST_TEXT_(name), RSINST_TEXT_(text))

/* Adds a number to a metric of the current call path. */
#define RSINST_METRIC(name, value) link_with_rsinst_user_add_double(RSINST_EVENT_(name), value)

/* For the whole process. */
#define RSINST_PAUSE() link_with_rsinst_user_pause(RSINST_HERE_)
#define RSINST_RESUME() link_with_rsinst_user_resume()

#else

#define RSINST_BEGIN(name) ((void)0)
#define RSINST_BEGIN_PHASE(name) ((void)0)
#define RSINST_END(name) ((void)0)
#define RSINST_SCOPE(name) struct rsinst_no_scope_
#define RSINST_PARAMETER(name, integer) ((void)0)
#define RSINST_PARAMETER_TEXT(name, text) ((void)0)
#define RSINST_METRIC(name, value) ((void)0)
#define RSINST_PAUSE() ((void)0)
#define RSINST_RESUME() ((void)0)

#endif
#endif

/* rsinst's own annotations for C and C++. They do nothing, and evaluate nothing, unless built with `rsinst -user`.
 * `rsinst stubs` copies this file into a project, so that the project builds without rsinst. */
#ifndef RSINST_H
#define RSINST_H

#ifdef RSINST_USER
#include <rsinst_macros.h>
#else

/* A region from a beginning to the end with the same name. */
#define RSINST_BEGIN(name) ((void)0)
#define RSINST_BEGIN_PHASE(name) ((void)0)
#define RSINST_END(name) ((void)0)

/* A declaration: a region until its block is left. */
#define RSINST_SCOPE(name) struct rsinst_no_scope_

/* Books the rest of the innermost region's visit under `name=value`. */
#define RSINST_PARAMETER(name, integer) ((void)0)
#define RSINST_PARAMETER_TEXT(name, text) ((void)0)

/* Adds a number to a metric of the current call path. */
#define RSINST_METRIC(name, value) ((void)0)

/* For the whole process. */
#define RSINST_PAUSE() ((void)0)
#define RSINST_RESUME() ((void)0)

#endif
#endif

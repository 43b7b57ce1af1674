/* What the macros of rsinst.h do under `rsinst -user`. Projects keep copies of that file, which name this one. */
#ifndef RSINST_MACROS_H
#define RSINST_MACROS_H

#include "rsinst_entries.h"

#define RSINST_BEGIN(name) RSINST_BEGIN_(name, 0)
#define RSINST_BEGIN_PHASE(name) RSINST_BEGIN_(name, RSINST_PHASE_)
#define RSINST_END(name) RSINST_END_(name)
#define RSINST_SCOPE(name) RSINST_SCOPE_(name, 0)
#define RSINST_PARAMETER(name, integer) link_with_rsinst_user_parameter_int64(RSINST_TEXT_(name), integer)
#define RSINST_PARAMETER_TEXT(name, text) link_with_rsinst_user_parameter_text(RSINST_TEXT_(name), RSINST_TEXT_(text))
#define RSINST_METRIC(name, value) link_with_rsinst_user_add_double(RSINST_EVENT_(name), value)
#define RSINST_PAUSE() link_with_rsinst_user_pause(RSINST_HERE_)
#define RSINST_RESUME() link_with_rsinst_user_resume()

#endif

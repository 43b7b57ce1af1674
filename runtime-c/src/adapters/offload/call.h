/* The start and the end of a construct, for the function that the program or its library has called. */
#ifndef RSINST_OFFLOAD_CALL_H
#define RSINST_OFFLOAD_CALL_H

#include <errno.h>

#include "adapters/device/directive.h"
#include "adapters/offload/offload.h"

static inline __attribute__((always_inline)) void begin_target(struct target_call *call)
{
    int saved = errno;
    if (rsinst_target_prepare(call)) {
        call->node = ENTER_DIRECTIVE(&call->site);
        rsinst_target_begin(call);
    }
    errno = saved;
}

static inline void end_target(struct target_call *call, bool has_offloaded)
{
    int saved = errno;
    rsinst_target_end(call, has_offloaded);
    EXIT_DIRECTIVE(call->node);
    errno = saved;
}

#endif

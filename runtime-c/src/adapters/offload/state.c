/* The state of the adapter. A static program for GCC's library takes no more of it, since the rest uses the loader. */
#include "adapters/offload/offload.h"
#include "rsinst_process.h"

struct offloading *rsinst_offloading(void)
{
    static struct offloading *_Atomic known;
    static _Atomic bool has_asked;
    if (has_asked)
        return known;
    bool is_wanted = rsinst_measuring() && rsinst_is_on(SETTING_OFFLOAD, true);
    struct offloading *state = is_wanted ? rsinst_shared("offload", sizeof *state) : NULL;
    if (state) {
        struct guard guard = rsinst_guard_and_lock();
        state->has_key = state->has_key || pthread_key_create(&state->open_call, NULL) == 0;
        known = state->has_key ? state : NULL;
        rsinst_unguard(guard);
    }
    has_asked = true;
    return known;
}

struct target_call *rsinst_target_open_call(void)
{
    const struct offloading *state = rsinst_offloading();
    return state ? pthread_getspecific(state->open_call) : NULL;
}

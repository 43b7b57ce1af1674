/* Pausing closes every gate, so probes need no test of their own. The thread that pauses stands in a region meanwhile,
 * and a metric sums the pauses even where the function that began one has returned. */
#include "adapters/user/annotation.h"
#include "adapters/user/pcontrol.h"
#include "rsinst_call_tree.h"

struct pauses {
    uint64_t start;
    bool is_reported;
};

static rsinst_site pause_site = RSINST_RECORD("user", "pause", "%28recording%20paused%29", "");
static rsinst_site paused_time = RSINST_RECORD("metric", "double", "paused_time", "s");

static struct pauses *shared_pauses(void)
{
    return rsinst_shared("pauses", sizeof(struct pauses));
}

bool rsinst_is_recording(void)
{
    return rsinst_measuring() && !rsinst_is_paused();
}

void rsinst_show_pause(void)
{
    struct thread *thread = rsinst_is_paused() ? rsinst_thread() : NULL;
    struct region *region = thread ? rsinst_region_at(&pause_site) : NULL;
    if (!region)
        return;
    rsinst_settle_if_released(thread);
    if (thread->current->link.key != region)
        rsinst_open_at(thread, rsinst_child(thread, region, NODE_PARAMETER), rsinst_now());
}

static void pause_with_warning(struct source_line where, const char *warning)
{
    struct pauses *pauses = rsinst_is_guarded() || !rsinst_measuring() ? NULL : shared_pauses();
    if (!pauses)
        return;
    if (!rsinst_regions_pause(true)) {
        __atomic_store_n(&pauses->start, rsinst_now(), __ATOMIC_RELAXED);
        if (!__atomic_exchange_n(&pauses->is_reported, true, __ATOMIC_RELAXED))
            rsinst_warn_at(where, warning);
    }
    rsinst_show_pause();
}

void rsinst_pause_recording(struct source_line where)
{
    pause_with_warning(where, "recording was paused, so the visits made meanwhile are not counted");
}

void rsinst_resume_recording(void)
{
    struct thread *thread = rsinst_is_guarded() ? NULL : rsinst_thread();
    struct pauses *pauses = thread ? shared_pauses() : NULL;
    if (!pauses)
        return;
    if (thread->current->link.key == rsinst_region_at(&pause_site))
        rsinst_close_below(thread, thread->current->link.parent, rsinst_now());
    if (rsinst_regions_pause(false)) {
        uint64_t ticks = rsinst_ticks_between(__atomic_load_n(&pauses->start, __ATOMIC_RELAXED), rsinst_now());
        rsinst_add_double(NULL, &paused_time, rsinst_seconds(ticks));
    }
}

bool rsinst_follow_pcontrol(rsinst_site *call, int level)
{
    const struct region *region = rsinst_region_at(call);
    if (!region || region->is_excluded)
        return false;
    if (level == RSINST_PCONTROL_OFF)
        pause_with_warning((struct source_line){0},
                           "MPI_Pcontrol(0) paused the recording, so the visits made meanwhile are not counted; to "
                           "record them, exclude MPI_Pcontrol with a filter");
    bool resumes = level >= RSINST_PCONTROL_ON && level != RSINST_PCONTROL_FLUSH && rsinst_is_paused();
    if (resumes)
        rsinst_resume_recording();
    return resumes;
}

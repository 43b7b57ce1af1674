/* Those of TAU's C functions that programs call without a macro. They are linked only into a program that does. */
#include "adapters/user/annotation.h"
#include "user/rsinst_entries.h"

#define SAME_AS(target, name) extern __typeof__(target)(name) __attribute__((alias(#target)))

void Tau_start(const char *name)
{
    link_with_rsinst_user_begin_named(name, 0, NULL, 0);
}
SAME_AS(Tau_start, Tau_pure_start);

void Tau_static_phase_start(const char *name)
{
    link_with_rsinst_user_begin_named(name, REGION_PHASE, NULL, 0);
}

void Tau_stop(const char *name)
{
    link_with_rsinst_user_end_named(name, NULL, 0);
}
SAME_AS(Tau_stop, Tau_pure_stop);
SAME_AS(Tau_stop, Tau_static_phase_stop);

void Tau_trigger_userevent(const char *name, double value)
{
    rsinst_metric_double(link_with_rsinst_user_metric(name, "", METRIC_DOUBLE, true), value);
}
SAME_AS(Tau_trigger_userevent, Tau_trigger_context_event);

void Tau_metadata(const char *name, const char *value)
{
    link_with_rsinst_user_metadata(name, value);
}
SAME_AS(Tau_metadata, Tau_metadata_task);

/* The measurement starts by itself, and is always on disk. */
int Tau_dump(void)
{
    return 0;
}
SAME_AS(Tau_dump, Tau_create_top_level_timer_if_necessary);
SAME_AS(Tau_dump, Tau_set_node);
SAME_AS(Tau_dump, Tau_init);

/* The variables of spec/settings.txt that the runtime reads. */
#ifndef RSINST_SETTINGS_H
#define RSINST_SETTINGS_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* generated: settings.txt */
enum setting {
    SETTING_OUT,
    SETTING_LABEL,
    SETTING_ADAPT,
    SETTING_FILTER,
    SETTING_TRACE,
    SETTING_STORAGE,
    SETTING_ENABLE,
    SETTING_TRACE_LIMIT,
    SETTING_CLOCK,
    SETTING_CLOCK_SKEW,
    SETTING_EVENTS,
    SETTING_PERIOD,
    SETTING_DELAY_SAMPLING,
    SETTING_SERIAL_ONLY,
    SETTING_STACKS,
    SETTING_RECURSION,
    SETTING_COUNTERS,
    SETTING_HEAP,
    SETTING_HEAP_TIGHT,
    SETTING_HEAP_FRACTION,
    SETTING_PROCESS_FRACTION,
    SETTING_LOCAL_RANKS,
    SETTING_MERGE_THREADS,
    SETTING_CUDA,
    SETTING_OFFLOAD,
    SETTING_OPENACC,
    SETTING_REPORTER,
    SETTING_KOKKOS_VARIABLE,
    SETTING_KOKKOS_TOOL,
};

enum adapt_setting { ADAPT_AUTO, ADAPT_COUNT, ADAPT_OFF };
enum storage_setting { STORAGE_AUTO, STORAGE_DIRECT, STORAGE_NODE };
enum clock_setting { CLOCK_AUTO, CLOCK_CLOCK_GETTIME };
enum stacks_setting { STACKS_FULL, STACKS_FLAT };
enum recursion_setting { RECURSION_FOLD, RECURSION_KEEP };
enum heap_setting { HEAP_TRACK, HEAP_GUARD };
/* end */

/* Its value, or else that of its other name; null if both are unset or empty. */
const char *rsinst_setting(enum setting setting);

/* Of a setting with a list of values: the one that is chosen, or else the first. */
int rsinst_choice(enum setting setting);

/* Of a switch: its state, or `usual` if it has none. */
bool rsinst_is_on(enum setting setting, bool usual);

#pragma GCC visibility pop

#endif

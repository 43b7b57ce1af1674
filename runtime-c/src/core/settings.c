/* Reads and checks the variables of spec/settings.txt. */
#include <unistd.h>

#include "core/process.h"
#include "rsinst_text.h"

enum { MOST_NAMES = 3, MOST_VALUES = 8, VALUE_SIZE = 14 };

/* Any odd one means yes. */
#define SWITCH "0", "1", "no", "yes", "off", "on", "false", "true"

/* Texts, not pointers, so that the loader has nothing to relocate. */
static const struct {
    char names[MOST_NAMES][32];
    char values[MOST_VALUES][VALUE_SIZE];
} settings[] = {
    /* generated: settings.txt */
    {{"RSINST_OUT", "SCOREP_EXPERIMENT_DIRECTORY"}, {""}},
    {{"RSINST_LABEL", ""}, {""}},
    {{"RSINST_ADAPT", ""}, {"auto", "count", "off"}},
    {{"RSINST_FILTER", "SCOREP_FILTERING_FILE", "TAU_SELECT_FILE"}, {""}},
    {{"RSINST_TRACE", "SCOREP_ENABLE_TRACING"}, {SWITCH}},
    {{"RSINST_STORAGE", ""}, {"auto", "direct", "node"}},
    {{"RSINST_ENABLE", ""}, {SWITCH}},
    {{"RSINST_TRACE_LIMIT", ""}, {""}},
    {{"RSINST_CLOCK", ""}, {"auto", "clock_gettime"}},
    {{"RSINST_CLOCK_SKEW", ""}, {""}},
    {{"RSINST_EVENTS", ""}, {""}},
    {{"RSINST_PERIOD", ""}, {""}},
    {{"RSINST_DELAY_SAMPLING", ""}, {SWITCH}},
    {{"RSINST_SERIAL_ONLY", ""}, {SWITCH}},
    {{"RSINST_STACKS", ""}, {"full", "flat"}},
    {{"RSINST_RECURSION", ""}, {"fold", "keep"}},
    {{"RSINST_COUNTERS", ""}, {""}},
    {{"RSINST_HEAP", ""}, {"track", "guard"}},
    {{"RSINST_HEAP_TIGHT", ""}, {""}},
    {{"RSINST_HEAP_FRACTION", ""}, {""}},
    {{"RSINST_PROCESS_FRACTION", ""}, {""}},
    {{"RSINST_LOCAL_RANKS", ""}, {""}},
    {{"RSINST_MERGE_THREADS", ""}, {SWITCH}},
    {{"RSINST_CUDA", ""}, {SWITCH}},
    {{"RSINST_OFFLOAD", ""}, {SWITCH}},
    {{"RSINST_OPENACC", ""}, {SWITCH}},
    {{"RSINST_REPORTER", ""}, {""}},
    {{"RSINST_KOKKOS_VARIABLE", ""}, {""}},
    {{"RSINST_KOKKOS_TOOL", ""}, {""}},
    /* end */
};

static const char *name_in_use(enum setting setting)
{
    const char(*names)[32] = settings[setting].names;
    size_t i = 0;
    while (i + 1 < MOST_NAMES && *names[i + 1] && !rsinst_variable(names[i]))
        i++;
    return names[i];
}

const char *rsinst_setting(enum setting setting)
{
    return rsinst_variable(name_in_use(setting));
}

static bool equal_in_any_case(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++)
        if (*text != *lower_case && (*text < 'A' || (*text | 0x20) != *lower_case))
            return false;
    return !*text;
}

/* The place of the setting's value in its list, or -1. */
static int chosen(enum setting setting)
{
    const char *value = rsinst_setting(setting);
    for (int i = 0; value && i < MOST_VALUES; i++)
        if (equal_in_any_case(value, settings[setting].values[i]))
            return i;
    return -1;
}

int rsinst_choice(enum setting setting)
{
    return chosen(setting) < 0 ? 0 : chosen(setting);
}

bool rsinst_is_on(enum setting setting, bool usual)
{
    return chosen(setting) < 0 ? usual : chosen(setting) % 2;
}

/* The setting that an entry of the environment begins like, or null if it is one or begins like none. */
static const char *name_meant(const char *entry)
{
    enum { LEAST_IN_COMMON = sizeof "RSINST_OUT" - 1 };
    const char *meant = NULL;
    size_t most = LEAST_IN_COMMON - 1;
    /* The internal ones come last. */
    for (enum setting setting = 0; setting < SETTING_REPORTER; setting++) {
        const char *name = settings[setting].names[0];
        size_t common = 0;
        while (name[common] && name[common] == entry[common])
            common++;
        if (!name[common] && entry[common] == '=')
            return NULL;
        if (common > most) {
            most = common;
            meant = name;
        }
    }
    return meant;
}

static void check_names(void)
{
    for (char **entry = __environ; entry && *entry; entry++) {
        const char *meant = rsinst_after(*entry, "RSINST_") ? name_meant(*entry) : NULL;
        /* If that is set too, the other is probably a script's own. */
        if (!meant || rsinst_variable(meant))
            continue;
        char buffer[64];
        struct text name = TEXT_IN(buffer);
        for (const char *letter = *entry; *letter && *letter != '='; letter++)
            rsinst_append_escaped(&name, *letter);
        WARN(buffer, " is not a variable of rsinst, and is ignored; did you mean ", meant, "?");
    }
}

void rsinst_check_settings(void)
{
    for (enum setting setting = 0; setting < COUNT_OF(settings); setting++) {
        const char(*values)[VALUE_SIZE] = settings[setting].values;
        if (!*values[0] || !rsinst_setting(setting) || chosen(setting) >= 0)
            continue;
        if (*values[0] == '0')
            WARN(name_in_use(setting), "=", rsinst_setting(setting), " is neither 1 nor 0, and is ignored");
        else
            WARN(name_in_use(setting), "=", rsinst_setting(setting), " is not ", values[0], *values[2] ? ", " : " or ",
                 values[1], *values[2] ? " or " : "", values[2], "; using ", values[0]);
    }
    rsinst_check_trace_limit();
    check_names();
}

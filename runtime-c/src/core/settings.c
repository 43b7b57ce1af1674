/* The variables that choose among a few values, and warnings. */
#include "core/image.h"
#include "core/process.h"
#include "core/text.h"

/* The values are in the order of their enumeration, and the first is the default. */
struct choice {
    const char *variable;
    const char *values[3];
};

static const struct choice adaptation = {"RSINST_ADAPT", {"auto", "count", "off"}};
static const struct choice storage = {"RSINST_STORAGE", {"auto", "direct", "node"}};

static bool equal_in_any_case(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++)
        if ((*text | 0x20) != *lower_case)
            return false;
    return !*text;
}

/* The index of the variable's value, or -1. */
static int chosen(const struct choice *choice)
{
    const char *value = rsinst_variable(choice->variable);
    for (int i = 0; i < (int)COUNT_OF(choice->values); i++)
        if (!value || equal_in_any_case(value, choice->values[i]))
            return i;
    return -1;
}

void rsinst_read_settings(struct process *process)
{
    process->adaptation = chosen(&adaptation) < 0 ? ADAPT_AUTO : (enum adaptation)chosen(&adaptation);
    process->storage = chosen(&storage) < 0 ? STORAGE_AUTO : (enum storage)chosen(&storage);
}

static void check(const struct choice *choice)
{
    if (chosen(choice) < 0)
        WARN(choice->variable, "=", rsinst_variable(choice->variable), " is not ", choice->values[0], ", ",
             choice->values[1], " or ", choice->values[2], "; using ", choice->values[0]);
}

static const char *tracing_variable(void)
{
    return rsinst_variable("RSINST_TRACE") ? "RSINST_TRACE" : "SCOREP_ENABLE_TRACING";
}

/* 1 for yes, 0 for no, and -1 for any other value. */
static int answer_in(const char *value)
{
    static const char *const answers[][2] = {{"0", "1"}, {"no", "yes"}, {"off", "on"}, {"false", "true"}};
    for (size_t i = 0; i < 2 * COUNT_OF(answers); i++)
        if (equal_in_any_case(value, answers[i / 2][i % 2]))
            return (int)(i % 2);
    return -1;
}

bool rsinst_wants_trace(bool by_default)
{
    const char *value = rsinst_variable(tracing_variable());
    return value && answer_in(value) >= 0 ? answer_in(value) : by_default;
}

static void check_tracing(void)
{
    const char *value = rsinst_variable(tracing_variable());
    if (value && answer_in(value) < 0)
        WARN(tracing_variable(), "=", value, " is neither 1 nor 0, and is ignored");
    rsinst_check_trace_limit();
}

void rsinst_check_settings(void)
{
    check(&adaptation);
    check(&storage);
    check_tracing();
}

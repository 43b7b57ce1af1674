/* Which of the processes that inherit the launcher's libraries are measured. */
#include "core/selection.h"

#include <sys/auxv.h>

#include "core/lineage.h"
#include "rsinst_process.h"
#include "rsinst_system.h"

bool rsinst_is_preloaded(const char *start)
{
    for (const char *list = getauxval(AT_BASE) ? rsinst_variable("LD_PRELOAD") : NULL; list && *list; list++)
        if (rsinst_after(list, start))
            return true;
    return false;
}

bool rsinst_is_under_valgrind(void)
{
    return rsinst_is_preloaded("/vgpreload_core");
}

static bool is_launcher(void)
{
    const char *name = rsinst_after_last(program_invocation_name ? program_invocation_name : "", '/');
    return rsinst_is_launcher(name) || rsinst_equal(name, "rsinst");
}

/* The list reads like "0,4-7". */
static bool is_listed(uint64_t rank, const char *list)
{
    do {
        struct number_range range = rsinst_parse_range(&list);
        if (range.first <= rank && rank <= range.last)
            return true;
    } while (*list++ == ',');
    return false;
}

/* The fraction reads like "1/10". The lot comes from the process's identity, so it holds across exec. */
static bool is_drawn(const char *fraction)
{
    uint64_t chances = rsinst_parse_number(&fraction, 10);
    uint64_t lots = *fraction++ == '/' ? rsinst_parse_number(&fraction, 10) : 1;
    char machine[200];
    struct text text = TEXT_IN(machine);
    rsinst_append_machine(&text);
    struct identity own = rsinst_own_identity();
    uint64_t lot = rsinst_hash_text(rsinst_hash(HASH_START, &own, sizeof own), machine);
    /* The low bits of this hash follow those of the process id. */
    return lots == 0 || (lot ^ lot >> 32) % lots < chances;
}

bool rsinst_is_left_out(void)
{
    const char *ranks = rsinst_setting(SETTING_LOCAL_RANKS), *fraction = rsinst_setting(SETTING_PROCESS_FRACTION);
    return (rsinst_is_preloaded("/librsinst-") && is_launcher()) || (ranks && !is_listed(rsinst_local_rank(), ranks)) ||
           (fraction && !is_drawn(fraction));
}

/* Finds and opens the events of Linux perf. */
#include "rsinst_perf_event.h"

#include "rsinst_text.h"

static const struct {
    struct perf_code code;
    const char *names;
} events[] = {
#define EVENT(type, config, names, help) {{type, config}, names},
#include "core/counter/events.def"
#undef EVENT
};

static bool is_separator(char c)
{
    return c == ',' || c == ' ' || c == '\t';
}

const char *rsinst_next_event(const char *list, char word[LONGEST_EVENT + 1])
{
    while (is_separator(*list))
        list++;
    size_t length = 0;
    for (; *list && !is_separator(*list); list++)
        if (length < LONGEST_EVENT)
            word[length++] = *list;
    word[length] = '\0';
    return length ? list : NULL;
}

static int fold(char c)
{
    return c == '_' ? '-' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static const char *after_folded(const char *name, const char *prefix)
{
    for (; *prefix; name++, prefix++)
        if (fold(*name) != fold(*prefix))
            return NULL;
    return name;
}

bool rsinst_event_is(const char *name, const char *known)
{
    const char *rest = after_folded(name, known);
    return rest && !*rest;
}

static bool read_raw_code(const char *name, struct perf_code *code)
{
    const char *digits = after_folded(name, "r");
    if (!digits || !*digits || rsinst_length(digits) > 2 * sizeof code->config)
        return false;
    *code = (struct perf_code){PERF_TYPE_RAW, 0};
    for (; *digits; digits++) {
        int digit = fold(*digits);
        if (!(digit >= '0' && digit <= '9') && !(digit >= 'a' && digit <= 'f'))
            return false;
        code->config = code->config << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return true;
}

bool rsinst_find_perf_event(const char *name, struct perf_code *code)
{
    const char *bare = after_folded(name, "perf::");
    name = bare ? bare : name;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        char known[LONGEST_EVENT + 1];
        for (const char *names = events[i].names; (names = rsinst_next_event(names, known));) {
            if (rsinst_event_is(name, known)) {
                *code = events[i].code;
                return true;
            }
        }
    }
    return read_raw_code(name, code);
}

int rsinst_open_perf_event(struct perf_code code, struct perf_event_attr *attributes, int group)
{
    attributes->size = sizeof *attributes;
    attributes->type = code.type;
    attributes->config = code.config;
    attributes->exclude_hv = 1;
    long file = SYSTEM(perf_event_open, attributes, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
    if ((file == -EACCES || file == -EPERM) && !rsinst_is_scheduler_event(code)) {
        attributes->exclude_kernel = 1;
        file = SYSTEM(perf_event_open, attributes, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
    }
    return (int)file;
}

const char *rsinst_perf_error_text(long error)
{
    if (error == -EACCES || error == -EPERM || error == -ENOSYS)
        return "the kernel forbids it; ask your administrator to lower kernel.perf_event_paranoid";
    if (error == -EMFILE || error == -ENFILE)
        return "too many files are open; raise `ulimit -n`";
    if (error == -ENOMEM || error == -EAGAIN)
        return "the limit of locked memory or of pending signals is reached; raise `ulimit -l` or `ulimit -i`";
    return "this machine does not offer it, or not with the others; see `rsinst run -L`";
}

/* Shell patterns. libc's fnmatch depends on the program's locale, and may allocate. */
#include "core/filter/rules.h"

/* The members of each class, as pairs of first and last. */
static const struct {
    const char *name;
    const char *ranges;
} classes[] = {
    {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},   {"[:blank:]", "  \t\t"}, {"[:cntrl:]", "\1\37\177\177"},
    {"[:digit:]", "09"},       {"[:graph:]", "!~"},     {"[:lower:]", "az"},     {"[:print:]", " ~"},
    {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "  \t\r"}, {"[:upper:]", "AZ"},     {"[:xdigit:]", "09AFaf"},
};

static unsigned char folded(char c, bool any_case)
{
    return (unsigned char)(any_case && rsinst_is_between(c, 'A', 'Z') ? c - 'A' + 'a' : c);
}

static char take_literal(const char **pattern)
{
    if (**pattern == '\\' && (*pattern)[1])
        ++*pattern;
    return *(*pattern)++;
}

/* Takes one class, range or character of a set, and says whether it holds `c`. */
static bool take_member(const char **set, char c, bool any_case)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!rsinst_take(set, classes[i].name))
            continue;
        const char *range = classes[i].ranges;
        while (*range && !rsinst_is_between(c, range[0], range[1]))
            range += 2;
        return *range;
    }
    char first = take_literal(set), last = first;
    if (**set == '-' && (*set)[1] && (*set)[1] != ']') {
        ++*set;
        last = take_literal(set);
    }
    return folded(c, any_case) >= folded(first, any_case) && folded(c, any_case) <= folded(last, any_case);
}

/* Takes what stands for one character, and says whether that may be `c`. */
static bool take_one(const char **pattern, char c, bool any_case)
{
    if (rsinst_take(pattern, "?"))
        return true;
    const char *set = *pattern;
    if (rsinst_take(&set, "[")) {
        bool is_negated = rsinst_take(&set, "!") || rsinst_take(&set, "^"), holds = false;
        for (const char *first = set; *set && (set == first || *set != ']');)
            holds |= take_member(&set, c, any_case);
        /* Without its end, the bracket is an ordinary character. */
        if (*set) {
            *pattern = set + 1;
            return holds != is_negated;
        }
    }
    return folded(take_literal(pattern), any_case) == folded(c, any_case);
}

bool rsinst_glob_matches(const char *pattern, const char *text, bool any_case)
{
    /* Only the latest star ever needs to take more. */
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (rsinst_take(&pattern, "*")) {
            after_star = pattern;
            star_end = text;
        } else if (*pattern && take_one(&pattern, *text, any_case)) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

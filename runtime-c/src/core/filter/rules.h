/* What the parts of the filter share. */
#ifndef RSINST_FILTER_RULES_H
#define RSINST_FILTER_RULES_H

#include "core/filter/filter.h"
#include "core/process.h"
#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

enum target { TARGET_FILE, TARGET_NAME, TARGETS };
enum { UNKNOWN_ARITY = -1 };

/* A function's name, or a pattern for one, in the parts that all tools share. */
struct signature {
    struct text name;       /* with its scopes, but without return type and template arguments */
    struct text parameters; /* their types without blanks and `const` */
    bool has_parameters;
    int arity;
};

struct rule {
    struct rule *next;
    enum target target;
    bool excludes;
    bool has_matched;
    unsigned line;
    const char *entry; /* as the file spells it */
    const char *pattern;
    struct signature signature;
};

struct filter {
    const char *path;
    bool is_tau;
    bool is_required[TARGETS]; /* a function must match a rule, because TAU's include list is not empty */
    struct rule *first;        /* for files and for names, the last rule that matches decides */
    struct rule *last;
    char *scratch;
    size_t scratch_size;
};

/* Where and why a text is no filter. */
struct fault {
    unsigned line;
    const char *word;
    const char *cause;
};

/* Adds the rules of a text, which it cuts into words. The fault's cause is null if there is none. */
struct fault rsinst_filter_parse(struct filter *filter, char *text);

/* Notes `FILE:LINE: PATTERN` under a key of spec/profile-format.md. */
void rsinst_filter_note(const struct filter *filter, const struct rule *rule, const char *key);

/* The room that the signature of a text of this length needs. */
#define SIGNATURE_ROOM(length) (4 * (length) + 64)

/* Reads a signature, a pattern for one, or a C++ linker name. */
struct signature rsinst_signature_of(const char *text, char *room);

/* Fills the name and arity from a C++ linker name, or from its start followed by a star. */
bool rsinst_signature_demangle(struct signature *signature, const char *pattern);

/* Whether the pattern names the function. */
bool rsinst_signature_covers(const struct signature *pattern, const struct signature *function);

static inline bool rsinst_is_between(char c, char first, char last)
{
    return c >= first && c <= last;
}

static inline char rsinst_upper(char c)
{
    return (char)(rsinst_is_between(c, 'a', 'z') ? c - 'a' + 'A' : c);
}

static inline bool rsinst_is_one_of(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set;
}

/* Moves `text` past `start` if it starts so. */
static inline bool rsinst_take(const char **text, const char *start)
{
    const char *rest = rsinst_after(*text, start);
    *text = rest ? rest : *text;
    return rest;
}

#pragma GCC visibility pop

#endif

/* Reads the name and the number of parameters from a linker name of the Itanium C++ ABI. The types themselves are of no
 * use, since a source text spells them through typedefs. */
#include "core/filter/rules.h"

/* Each operator's code, followed by the pattern for its symbol. */
static const char *const operators[] = {
    "cl()", "ix\\[]", "pl+", "mi-",  "ml\\*", "dv/",  "rm%",  "aS=",  "pL+=", "mI-=",  "mL\\*=", "dV/=", "eq==",
    "ne!=", "lt<",    "gt>", "le<=", "ge>=",  "ls<<", "rs>>", "pp++", "mm--", "de\\*", "pt->",   "ng-",  "nt!"};

struct slice {
    const char *start;
    size_t length;
};

static bool take_one_of(const char **text, const char *letters)
{
    bool is_there = rsinst_is_one_of(**text, letters);
    *text += is_there;
    return is_there;
}

static bool skip_past(const char **text, char end)
{
    while (**text && **text != end)
        ++*text;
    return **text && *(*text)++;
}

static bool is_digit(char c)
{
    return rsinst_is_between(c, '0', '9');
}

/* A name that follows its length. */
static bool take_identifier(const char **text, struct slice *name)
{
    if (!is_digit(**text))
        return false;
    name->length = rsinst_parse_number(text, 10);
    name->start = *text;
    for (size_t i = 0; i < name->length; i++, ++*text)
        if (!**text)
            return false;
    return true;
}

/* Skips a type, or template arguments. Lists are counted rather than descended into, which spares the stack. */
static bool skip_type(const char **text)
{
    size_t open_lists = 0;
    for (struct slice name;;) {
        while (take_one_of(text, "PROKVrCB") || rsinst_take(text, "Dp") || rsinst_take(text, "St")) {
        }
        char first = **text;
        bool is_sound = true;
        if (take_one_of(text, "NFJI")) {
            open_lists++;
        } else if (open_lists > 0 && rsinst_take(text, "E")) {
            open_lists--;
        } else if (is_digit(first)) {
            is_sound = take_identifier(text, &name);
        } else if (rsinst_is_between(first, 'a', 'z')) {
            *text += 1;
        } else if (rsinst_is_one_of(first, "SD") && rsinst_is_between((*text)[1], 'a', 'z')) {
            *text += 2;
        } else {
            is_sound = rsinst_is_one_of(first, "STAL") && skip_past(text, first == 'L' ? 'E' : '_');
        }
        if (!is_sound || (open_lists == 0 && first != 'A' && **text != 'I'))
            return is_sound;
    }
}

static int arity_of(const char *text)
{
    if (rsinst_equal(text, "v"))
        return 0;
    int count = 0;
    for (; *text; count++)
        if (!skip_type(&text))
            return UNKNOWN_ARITY;
    return count > 0 ? count : UNKNOWN_ARITY;
}

static void append_part(struct text *name, const char *prefix, struct slice part)
{
    APPEND(name, name->length > 0 ? "::" : "", prefix);
    rsinst_append_bytes(name, part.start, part.length);
}

/* One part of a qualified name; a constructor repeats the one before. */
static bool take_part(const char **text, struct text *name, struct slice *previous)
{
    rsinst_take(text, "L");
    if (is_digit(**text)) {
        if (!take_identifier(text, previous))
            return false;
        if (!rsinst_after(previous->start, "_GLOBAL__N"))
            append_part(name, "", *previous);
        return true;
    }
    const char *code = *text;
    if (!code[0] || !code[1])
        return false;
    *text += 2;
    if (rsinst_is_one_of(code[0], "CD") && is_digit(code[1]) && previous->start) {
        append_part(name, code[0] == 'D' ? "~" : "", *previous);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i][0] == code[0] && operators[i][1] == code[1]) {
            append_part(name, "operator", (struct slice){operators[i] + 2, rsinst_length(operators[i] + 2)});
            return true;
        }
    }
    return false;
}

bool rsinst_signature_demangle(struct signature *signature, const char *text)
{
    if (!rsinst_take(&text, "_Z"))
        return false;
    bool is_nested = rsinst_take(&text, "N"), is_template = false;
    while (take_one_of(&text, "KVRO")) {
    }
    if (rsinst_take(&text, "St"))
        APPEND(&signature->name, "std");
    struct slice previous = {0}, tag;
    do {
        if (rsinst_equal(text, "*")) {
            append_part(&signature->name, "", (struct slice){text, 1});
            break;
        }
        if (!take_part(&text, &signature->name, &previous))
            return false;
        while (rsinst_take(&text, "B"))
            if (!take_identifier(&text, &tag))
                return false;
        is_template |= *text == 'I';
        if (*text == 'I' && !skip_type(&text))
            return false;
    } while (is_nested && !rsinst_take(&text, "E"));
    /* A pack stands for any number of parameters. */
    signature->arity = is_template ? UNKNOWN_ARITY : arity_of(text);
    return true;
}

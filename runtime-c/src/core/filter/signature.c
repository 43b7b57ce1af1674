/* Reduces the ways in which tools write a function to the parts that all of them share. */
#include "core/filter/rules.h"

/* How demanglers, GCC and TAU write a namespace that has no name. */
static const char *const anonymous[] = {"(anonymous namespace)::", "{anonymous}::", "<unnamed>::"};

static bool is_word_character(char c)
{
    return rsinst_is_between(rsinst_upper(c), 'A', 'Z') || rsinst_is_between(c, '0', '9') || c == '_';
}

static void clear(struct text *text)
{
    *text = rsinst_text(text->start, text->capacity);
}

static bool take_anonymous(const char **text)
{
    for (size_t i = 0; i < COUNT_OF(anonymous); i++)
        if (rsinst_take(text, anonymous[i]))
            return true;
    return false;
}

static bool ends_in_operator(const struct text *name)
{
    size_t length = sizeof "::operator" - 1;
    return rsinst_equal(name->start, "operator") ||
           (name->length >= length && rsinst_equal(name->start + name->length - length, "::operator"));
}

/* A blank ends the return type, or comes before the mark that TAU gives C functions. Returns the rest. */
static const char *after_blank(struct text *name, const char *rest)
{
    if (rsinst_equal(rest, "C"))
        return "";
    clear(name);
    /* TAU writes the end of a return type next to the name: `char *copy(char *)`. */
    while (rsinst_take(&rest, "\\*") || rsinst_take(&rest, "&") || rsinst_take(&rest, " ")) {
    }
    return rest;
}

/* Returns the text from the parameter list on. */
static const char *read_name(struct text *name, const char *rest)
{
    unsigned depth = 0;
    bool is_operator = false;
    while (*rest) {
        if (take_anonymous(&rest))
            continue;
        if (!is_word_character(*rest) && ends_in_operator(name)) {
            is_operator = true;
            if (rsinst_take(&rest, "()")) {
                APPEND(name, "()");
                continue;
            }
        }
        if (*rest == '(' && depth == 0)
            break;
        char c = *rest++;
        if (c == ' ' && (is_operator || *rest == '('))
            continue;
        if (!is_operator && c == '<')
            depth++;
        else if (!is_operator && depth > 0)
            depth -= c == '>';
        else if (c == ' ' && name->length > 0)
            rest = after_blank(name, rest);
        else
            rsinst_append_bytes(name, &c, 1);
    }
    return rest;
}

static bool take_word(const char **text, const char *word)
{
    const char *rest = rsinst_after(*text, word);
    return rest && !is_word_character(*rest) && rsinst_take(text, word);
}

/* Reads the types up to the closing parenthesis, and returns their number. */
static int read_parameters(struct text *types, const char *rest)
{
    int depth = 0, commas = 0;
    while (*rest && (*rest != ')' || depth > 0)) {
        if (rsinst_take(&rest, " ") || take_word(&rest, "const") || take_word(&rest, "struct"))
            continue;
        commas += *rest == ',' && depth == 0;
        depth += rsinst_is_one_of(*rest, "(<") - (depth > 0 && rsinst_is_one_of(*rest, ")>"));
        size_t length = 1;
        while (is_word_character(*rest) && is_word_character(rest[length]))
            length++;
        rsinst_append_bytes(types, rest, length);
        rest += length;
    }
    if (rsinst_equal(types->start, "void"))
        clear(types);
    return types->length > 0 ? commas + 1 : 0;
}

struct signature rsinst_signature_of(const char *text, char *room)
{
    size_t half = SIGNATURE_ROOM(rsinst_length(text)) / 2;
    struct signature signature = {rsinst_text(room, half), rsinst_text(room + half, half), false, UNKNOWN_ARITY};
    if (rsinst_signature_demangle(&signature, text))
        return signature;
    clear(&signature.name);
    const char *rest = read_name(&signature.name, text);
    signature.has_parameters = rsinst_take(&rest, "(");
    if (signature.has_parameters)
        signature.arity = read_parameters(&signature.parameters, rest);
    return signature;
}

bool rsinst_signature_covers(const struct signature *pattern, const struct signature *function)
{
    /* Without its types, `int #(int)` would name everything. */
    const char *letter = pattern->name.start;
    while (*letter && !is_word_character(*letter))
        letter++;
    if (!*letter || !rsinst_glob_matches(pattern->name.start, function->name.start, false))
        return false;
    if (!function->has_parameters)
        return true;
    if (pattern->has_parameters)
        return rsinst_glob_matches(pattern->parameters.start, function->parameters.start, false);
    return pattern->arity == UNKNOWN_ARITY || pattern->arity == function->arity;
}

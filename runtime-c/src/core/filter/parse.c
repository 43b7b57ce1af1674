/* Reads Score-P's and TAU's syntax. */
#include "core/filter/rules.h"

#define BLANKS " \t\f"
#define NO_MEMORY "does not fit into memory"

static const struct block {
    const char *begin;
    const char *end;
    enum target target;
    bool is_tau;
    bool excludes;
} blocks[] = {
    {"SCOREP_FILE_NAMES_BEGIN", "SCOREP_FILE_NAMES_END", TARGET_FILE, false, false},
    {"SCOREP_REGION_NAMES_BEGIN", "SCOREP_REGION_NAMES_END", TARGET_NAME, false, false},
    {"BEGIN_EXCLUDE_LIST", "END_EXCLUDE_LIST", TARGET_NAME, true, true},
    {"BEGIN_INCLUDE_LIST", "END_INCLUDE_LIST", TARGET_NAME, true, false},
    {"BEGIN_FILE_EXCLUDE_LIST", "END_FILE_EXCLUDE_LIST", TARGET_FILE, true, true},
    {"BEGIN_FILE_INCLUDE_LIST", "END_FILE_INCLUDE_LIST", TARGET_FILE, true, false},
    {"BEGIN_INSTRUMENT_SECTION", "END_INSTRUMENT_SECTION", TARGETS, true, false},
    {"BEGIN_LOOPS_LIST", "END_LOOPS_LIST", TARGETS, true, false},
};

struct parser {
    struct filter *filter;
    unsigned line;
    const struct block *block;
    bool any_case; /* `include` may be a function's name, unless the block's own keyword is spelled like that */
    bool has_rule;
    bool excludes;
};

/* What follows a keyword in any case, or null. */
static const char *after_keyword(const char *text, const char *keyword)
{
    for (; *keyword; text++, keyword++)
        if (rsinst_upper(*text) != *keyword)
            return NULL;
    return text;
}

static bool is_keyword(const char *word, const char *keyword, bool any_case)
{
    const char *rest = any_case ? after_keyword(word, keyword) : rsinst_after(word, keyword);
    return rest && !*rest;
}

static char *after_blanks(char *text)
{
    while (rsinst_is_one_of(*text, BLANKS))
        text++;
    return text;
}

static bool is_tau(char *text)
{
    while (*(text = after_blanks(text)) && !after_keyword(text, "SCOREP_")) {
        if (after_keyword(text, "BEGIN_"))
            return true;
        while (*text && !rsinst_is_one_of(*text++, "\r\n")) {
        }
    }
    return false;
}

/* The shell pattern for a word of Score-P's, or for a text of TAU's in which only `?` and `any_run` are wildcards. */
static void translate(struct text *pattern, const char *text, size_t length, char any_run)
{
    for (const char *c = text; c < text + length; c++) {
        if (!any_run && *c == '\\' && c[1] == ' ')
            continue;
        if (any_run && *c != any_run && rsinst_is_one_of(*c, "*[\\"))
            APPEND(pattern, "\\");
        rsinst_append_bytes(pattern, *c == any_run ? "*" : any_run && *c == '\t' ? " " : c, 1);
    }
}

static const char *add_rule(struct parser *parser, const char *entry)
{
    struct filter *filter = parser->filter;
    enum target target = parser->block->target;
    size_t length = rsinst_length(entry), quotes = filter->is_tau && *entry == '"';
    if (quotes && (length < 2 || entry[length - 1] != '"'))
        return "lacks its closing quote";
    size_t capacity = 2 * length + 1;
    struct rule *rule = rsinst_allocate(sizeof *rule + capacity + SIGNATURE_ROOM(capacity));
    if (!rule)
        return NO_MEMORY;
    struct text pattern = rsinst_text((char *)(rule + 1), capacity);
    translate(&pattern, entry + quotes, length - 2 * quotes,
              *(!filter->is_tau         ? ""
                : target == TARGET_FILE ? "*"
                                        : "#"));
    rule->target = target;
    rule->excludes = parser->excludes;
    rule->line = parser->line;
    rule->entry = entry;
    rule->pattern = pattern.start;
    rule->signature = rsinst_signature_of(pattern.start, pattern.start + capacity);

    /* In TAU's syntax exclusion wins, so inclusion comes first. */
    bool is_required = filter->is_tau && !rule->excludes;
    filter->is_required[target] |= is_required;
    struct rule **place = is_required || !filter->last ? &filter->first : &filter->last->next;
    rule->next = *place;
    *place = rule;
    if (!rule->next)
        filter->last = rule;
    return NULL;
}

static const char *take_in_scorep_block(struct parser *parser, const char *word)
{
    bool excludes = is_keyword(word, "EXCLUDE", parser->any_case);
    if (excludes || is_keyword(word, "INCLUDE", parser->any_case)) {
        parser->has_rule = true;
        parser->excludes = excludes;
        return NULL;
    }
    if (!parser->has_rule)
        return "needs INCLUDE or EXCLUDE before it";
    /* A pattern is compared with every spelling of a name, so these two change nothing. */
    if (is_keyword(word, "MANGLED", parser->any_case) || is_keyword(word, "DEMANGLED", parser->any_case))
        return parser->block->target == TARGET_FILE ? "does not apply to files" : NULL;
    return add_rule(parser, word);
}

/* Takes a word of Score-P's or a line of TAU's. Returns the cause of a fault, or null. */
static const char *take(struct parser *parser, const char *word)
{
    bool is_tau = parser->filter->is_tau;
    for (const struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++) {
        bool begins = is_keyword(word, block->begin, true);
        if (block->is_tau != is_tau || !(begins || is_keyword(word, block->end, true)))
            continue;
        if (parser->block != (begins ? NULL : block))
            return parser->block ? "stands in a block that is still open" : "closes no block";
        parser->block = begins ? block : NULL;
        parser->any_case = !rsinst_equal(word, block->begin);
        parser->has_rule = false;
        parser->excludes = block->excludes;
        return NULL;
    }
    if (!is_tau)
        return parser->block ? take_in_scorep_block(parser, word)
                             : "stands outside a block such as SCOREP_REGION_NAMES_BEGIN or BEGIN_EXCLUDE_LIST";
    if (!parser->block)
        return after_keyword(word, "BEGIN_") ? "is no section of TAU's" : NULL;
    return parser->block->target == TARGETS ? NULL : add_rule(parser, word);
}

/* A backslash protects the next character, and stays. */
static struct fault take_words(struct parser *parser, char *line)
{
    for (char *word; *(word = after_blanks(line)) && *word != '#';) {
        for (line = word; *line && !rsinst_is_one_of(*line, BLANKS "#"); line++)
            if (*line == '\\' && !*++line)
                return (struct fault){parser->line, word, "ends the line with a backslash"};
        bool is_last = !rsinst_is_one_of(*line, BLANKS);
        *line = '\0';
        line += !is_last;
        const char *cause = take(parser, word);
        if (cause)
            return (struct fault){parser->line, word, cause};
    }
    return (struct fault){0};
}

/* Returns the next line without the blanks around it. */
static char *cut_line(char **text)
{
    char *line = after_blanks(*text), *end = line;
    while (*end && !rsinst_is_one_of(*end, "\r\n"))
        end++;
    *text = end + (rsinst_after(end, "\r\n") ? 2 : *end != '\0');
    while (end > line && rsinst_is_one_of(end[-1], BLANKS))
        end--;
    *end = '\0';
    return line;
}

struct fault rsinst_filter_parse(struct filter *filter, char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    while (rsinst_after(text, byte_order_mark))
        text += sizeof byte_order_mark - 1;
    filter->is_tau = is_tau(text);
    struct fault fault = {0};
    for (struct parser parser = {.filter = filter, .line = 1}; *text && !fault.cause; parser.line++) {
        char *line = cut_line(&text);
        if (!filter->is_tau)
            fault = take_words(&parser, line);
        else if (*line && *line != '#')
            fault = (struct fault){parser.line, line, take(&parser, line)};
    }
    return fault;
}

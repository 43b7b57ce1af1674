/* Strings without libc, whose functions the program may replace and sanitizers watch. Safe in signal handlers. */
#ifndef RSINST_TEXT_H
#define RSINST_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

size_t rsinst_length(const char *text);
void rsinst_copy(void *to, const void *from, size_t size);
bool rsinst_equal(const char *a, const char *b);

/* What follows `prefix` in `text`, or null if it does not start so. */
const char *rsinst_after(const char *text, const char *prefix);

/* What follows the last `separator`, or all of the text. */
const char *rsinst_after_last(const char *text, char separator);

/* The rest of a line from its blank-separated field `index` on. */
const char *rsinst_field(const char *line, unsigned index);

/* The rest of a region's record from its field `index` on, or an empty text (spec/probes.md). */
const char *rsinst_record_field(const char *record, unsigned index);

/* Reads digits and moves `text` past them. */
uint64_t rsinst_parse_number(const char **text, unsigned base);

/* Reads the start of a list such as `0-3,8`, and moves `list` to the comma. */
struct number_range {
    uint64_t first;
    uint64_t last;
};

struct number_range rsinst_parse_range(const char **list);

/* FNV-1a, continued from `hash`. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t rsinst_hash(uint64_t hash, const void *data, size_t size);
uint64_t rsinst_hash_text(uint64_t hash, const char *text);

/* Text being put together in a buffer. It always ends with NUL; what does not fit is left out and sets `cut`. */
struct text {
    char *start;
    size_t length;
    size_t capacity;
    bool cut;
};

struct text rsinst_text(char *buffer, size_t capacity);
#define TEXT_IN(array) rsinst_text(array, sizeof(array))

void rsinst_append_bytes(struct text *text, const char *bytes, size_t size);
void rsinst_append_number(struct text *text, uint64_t number, unsigned base);
void rsinst_append_hex(struct text *text, char byte);

/* Appends a byte as a field of a record spells it, in three characters at most. */
void rsinst_append_escaped(struct text *text, char byte);

/* Appends what a field of a record stands for (spec/probes.md). Returns what follows the field. */
const char *rsinst_append_unescaped(struct text *text, const char *field);

/* APPEND(text, strings...) */
void rsinst_append_all(struct text *text, const char *const *strings);
#define APPEND(text, ...) rsinst_append_all(text, (const char *const[]){__VA_ARGS__, NULL})

/* Whether a shell pattern matches the whole text, as fnmatch would say. */
bool rsinst_glob_matches(const char *pattern, const char *text, bool any_case);

#pragma GCC visibility pop

#endif

/* Strings without libc. */
#include "rsinst_text.h"

#include <unistd.h>

/* Keeps the compiler from turning a loop back into a call of libc. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

size_t rsinst_length(const char *text)
{
    /* Each visit of an annotation by name comes here. */
    for (size_t length = 0;; length += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            if (!text[length + i])
                return length + i;
        OPAQUE(length);
    }
}

void rsinst_copy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((char *)to)[i] = ((const char *)from)[i];
        OPAQUE(to);
    }
}

const char *rsinst_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

bool rsinst_equal(const char *a, const char *b)
{
    const char *rest = rsinst_after(a, b);
    return rest && !*rest;
}

const char *rsinst_after_last(const char *text, char separator)
{
    for (const char *at = text; *at; at++)
        if (*at == separator)
            text = at + 1;
    return text;
}

const char *rsinst_field(const char *line, unsigned index)
{
    for (; index > 0; index--) {
        while (*line && *line != ' ')
            line++;
        while (*line == ' ')
            line++;
    }
    return line;
}

const char *rsinst_record_field(const char *record, unsigned index)
{
    for (; index > 0 && *record; record++)
        index -= *record == '|';
    return record;
}

uint64_t rsinst_parse_number(const char **text, unsigned base)
{
    for (uint64_t number = 0;; ++*text) {
        char c = **text;
        bool is_decimal = c >= '0' && c <= '9';
        unsigned digit = (unsigned)(is_decimal ? c - '0' : c - 'a' + 10);
        if ((!is_decimal && c < 'a') || digit >= base)
            return number;
        number = number * base + digit;
    }
}

struct number_range rsinst_parse_range(const char **list)
{
    uint64_t first = rsinst_parse_number(list, 10);
    if (**list != '-')
        return (struct number_range){first, first};
    ++*list;
    return (struct number_range){first, rsinst_parse_number(list, 10)};
}

/* "NAME=VALUE" strings up to an empty one, in a library that `rsinst preload` has made. */
extern const char rsinst_presets[] __attribute__((weak, visibility("default")));

const char *rsinst_variable(const char *name)
{
    for (char **entry = __environ; entry && *entry; entry++) {
        const char *rest = rsinst_after(*entry, name);
        if (rest && *rest == '=')
            return rest[1] ? rest + 1 : NULL;
    }
    for (const char *entry = rsinst_presets; entry && *entry; entry += rsinst_length(entry) + 1) {
        const char *rest = rsinst_after(entry, name);
        if (rest && *rest == '=')
            return rest[1] ? rest + 1 : NULL;
    }
    return NULL;
}

uint64_t rsinst_hash(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t rsinst_hash_text(uint64_t hash, const char *text)
{
    return rsinst_hash(hash, text, rsinst_length(text) + 1);
}

struct text rsinst_text(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.start = buffer, .capacity = capacity};
}

void rsinst_append_bytes(struct text *text, const char *bytes, size_t size)
{
    size_t room = text->capacity - text->length - 1;
    if (size > room) {
        size = room;
        text->cut = true;
    }
    rsinst_copy(text->start + text->length, bytes, size);
    text->length += size;
    text->start[text->length] = '\0';
}

void rsinst_append_number(struct text *text, uint64_t number, unsigned base)
{
    char digits[24];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    rsinst_append_bytes(text, digits + first, sizeof digits - first);
}

void rsinst_append_all(struct text *text, const char *const *strings)
{
    for (; *strings; strings++)
        rsinst_append_bytes(text, *strings, rsinst_length(*strings));
}

void rsinst_append_hex(struct text *text, char byte)
{
    const char digits[] = {"0123456789ABCDEF"[byte >> 4 & 15], "0123456789ABCDEF"[byte & 15]};
    rsinst_append_bytes(text, digits, sizeof digits);
}

void rsinst_append_escaped(struct text *text, char byte)
{
    bool is_plain = ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '-' && byte <= ':') || byte == '_';
    rsinst_append_bytes(text, is_plain ? &byte : "%", 1);
    if (!is_plain)
        rsinst_append_hex(text, byte);
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

const char *rsinst_append_unescaped(struct text *text, const char *field)
{
    for (; *field && *field != '|' && *field != ';'; field++) {
        char byte = *field;
        if (byte == '%' && field[1] && field[2]) {
            byte = (char)(hex_value(field[1]) * 16 + hex_value(field[2]));
            field += 2;
        }
        rsinst_append_bytes(text, &byte, 1);
    }
    return field + (*field == '|');
}

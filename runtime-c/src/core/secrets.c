/* Finds the secrets in command lines. The readers have the same rules, in the model's `secrets.rs`. */
#include "core/secrets.h"

#include <sys/stat.h>
#include <time.h>

#include "core/clock.h"
#include "rsinst_system.h"

/* A name is that of a secret if it holds one of the first, or if a part of it ends in one of the second or is one of
 * the third. */
static const char *const anywhere[] = {"password",   "passwd",        "passphrase", "secret",
                                       "credential", "authorization", "keystring",  0};
static const char *const endings[] = {"token", "tokens", "key", "keys", 0};
static const char *const parts[] = {"pass", "pwd", "pw", "auth", 0};
static const char *const harmless[] = {"monkey", "donkey", "turkey", "hockey", 0};
/* The words that stand before a secret even without a dash. */
static const char *const prompts[] = {"password", "passwd", "passphrase", 0};

enum { LONGEST_PASSWORD = 256 };

#define BLANKS " \t\n"
#define QUOTES "'\""
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_among(char byte, const char *set)
{
    while (*set && *set != byte)
        set++;
    return *set;
}

static const char *past(const char *text, const char *set)
{
    while (is_among(*text, set))
        text++;
    return text;
}

static const char *past_name(const char *text)
{
    return past(text, LOWER UPPER DIGITS "_-.");
}

/* Where the first of these words that ends at `end` starts, or null. */
static const char *start_of(const char *const *words, const char *name, const char *end)
{
    for (; *words; words++) {
        const char *at = end;
        size_t left = rsinst_length(*words);
        for (; left && at > name && (at[-1] | ' ') == (*words)[left - 1]; left--)
            at--;
        if (!left)
            return at;
    }
    return NULL;
}

static bool is_boundary(const char *name, const char *at)
{
    return at == name || !is_among(at[-1], LOWER UPPER) || !is_among(*at, LOWER UPPER) ||
           (is_among(at[-1], LOWER) && is_among(*at, UPPER));
}

static bool names_secret(const char *name, const char *after)
{
    for (const char *end = after; end > name; end--) {
        const char *part = start_of(parts, name, end);
        bool ends_part =
            (start_of(endings, name, end) && !start_of(harmless, name, end)) || (part && is_boundary(name, part));
        if (start_of(anywhere, name, end) || (ends_part && is_boundary(name, end)))
            return true;
    }
    return false;
}

/* Where the value starts if the name has one, or null. */
static const char *value_start(const char *name, const char *after)
{
    const char *closed = after + is_among(*after, QUOTES), *next = past(closed, BLANKS);
    if (*next == '=' && next == closed)
        return next + 1;
    if (is_among(*next, "=:"))
        return past(next + 1, BLANKS);
    bool takes_word = *name == '-' || start_of(prompts, name, after) == name;
    return *next && takes_word && next > closed && !rsinst_after(next, "--") ? next : NULL;
}

/* The quotation that is open after this byte. */
static char quote_after(char byte, char quote)
{
    return (char)(is_among(byte, QUOTES) && (!quote || quote == byte) ? quote ^ byte : quote);
}

/* The end of the first word of a script, or of the quotation that is open. */
static const char *past_shell_word(const char *text, char open)
{
    for (char quote = open; *text; text++) {
        if (*text == '\\' && quote != '\'')
            text += text[1] != '\0';
        else if (*text == open || (!quote && is_among(*text, BLANKS ";&|")))
            break;
        else
            quote = quote_after(*text, quote);
    }
    return text;
}

/* The end of `user:password` at the start of what follows `://`. */
static const char *past_credentials(const char *url)
{
    const char *end = url;
    bool is_in_path = false, has_password = false;
    for (const char *at = url; *at && !is_among(*at, BLANKS); at++) {
        /* What is no port may be a password with a slash in it. */
        if (*at == '/' && !is_in_path && (end > url || !has_password))
            break;
        is_in_path |= *at == '/';
        if (*at == ':' && !is_in_path)
            has_password = *past(at + 1, DIGITS) != '/';
        if (*at == '@')
            end = at;
    }
    return end;
}

/* The end of the password in what follows `user:`, if `@host` comes after it. */
static const char *past_password(const char *text)
{
    const char *end = text;
    for (const char *at = text; *at && at - text < LONGEST_PASSWORD && !is_among(*at, BLANKS "/"); at++)
        if (*at == '@')
            end = at;
    return end;
}

/* A script's values end as its words do. Any other value runs to the end of the argument. */
static void append_masked_word(struct text *shown, const char *at, bool is_script)
{
    char quote = '\0';
    while (*at) {
        const char *after = past_name(at), *start = rsinst_after(after, "://"), *end = NULL;
        if (start) {
            end = past_credentials(start);
        } else if (names_secret(at, after) && (start = value_start(at, after))) {
            is_script |= is_among(*after, BLANKS) || (quote && *after == quote);
            quote = (char)(*after == quote ? '\0' : quote);
            end = is_script ? past_shell_word(start, quote) : start + rsinst_length(start);
        } else if (after > at && *after == ':') {
            start = after + 1;
            end = past_password(start);
        }
        if (end && end > start) {
            rsinst_append_bytes(shown, at, (size_t)(start - at));
            APPEND(shown, "***");
        } else {
            is_script |= is_among(*at, BLANKS);
            quote = quote_after(*at, quote);
            end = after > at ? after : at + 1;
            rsinst_append_bytes(shown, at, (size_t)(end - at));
        }
        at = end;
    }
}

void rsinst_append_masked(struct text *shown, const char *previous, const char *word)
{
    const char *after = past_name(previous);
    bool is_flag = *previous == '-' && !*after;
    bool is_prompt = !*after && start_of(prompts, previous, after) == previous;
    if (((is_flag && names_secret(previous, after)) || is_prompt) && !rsinst_after(word, "--"))
        APPEND(shown, "***");
    else
        append_masked_word(shown, word, is_flag && after - previous <= 4 && after[-1] == 'c');
}

/* `Cache::users_key` makes the file. */
static bool read_key(uint64_t key[2])
{
    static const char *const places[][2] = {
        {"RSINST_CACHE", ""}, {"XDG_CACHE_HOME", "/rsinst"}, {"HOME", "/.cache/rsinst"}};
    char buffer[512];
    struct text path = TEXT_IN(buffer);
    for (size_t i = 0; i < COUNT_OF(places) && !path.length; i++)
        if (rsinst_variable(places[i][0]))
            APPEND(&path, rsinst_variable(places[i][0]), places[i][1]);
    long user = SYSTEM(geteuid);
    APPEND(&path, "/key-");
    rsinst_append_number(&path, (uint64_t)user, 10);
    int file = rsinst_open(AT_FDCWD, buffer, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat facts = {0};
    bool is_read = SYSTEM(fstat, file, &facts) == 0 && facts.st_uid == user && !(facts.st_mode & 077) &&
                   SYSTEM(read, file, key, 2 * sizeof *key) == 2 * sizeof *key;
    SYSTEM(close, file);
    return is_read;
}

static uint64_t rotated(uint64_t value, unsigned bits)
{
    return value << bits | value >> (64 - bits);
}

static void sip_rounds(uint64_t v[4], unsigned count)
{
    while (count--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotated(v[1], 13) ^ v[0];
        v[3] = rotated(v[3], 16) ^ v[2];
        v[0] = rotated(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotated(v[1], 17) ^ v[2];
        v[3] = rotated(v[3], 21) ^ v[0];
        v[2] = rotated(v[2], 32);
    }
}

/* SipHash-2-4. */
uint64_t rsinst_private_digest(const char *data, size_t size)
{
    uint64_t key[2] = {0};
    if (!read_key(key))
        return (uint64_t)rsinst_nanoseconds(CLOCK_REALTIME);
    uint64_t v[4] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d, key[0] ^ 0x6c7967656e657261,
                     key[1] ^ 0x7465646279746573};
    for (size_t at = 0; at <= size; at += 8) {
        uint64_t block = size - at < 8 ? (uint64_t)size << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < size; i++)
            block |= (uint64_t)(unsigned char)data[at + i] << 8 * i;
        v[3] ^= block;
        sip_rounds(v, 2);
        v[0] ^= block;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

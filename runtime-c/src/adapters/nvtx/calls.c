/* Makes user regions of NVTX's ranges and marks. Colours, categories and payloads are not used. */
#include "adapters/nvtx/injection.h"
#include "adapters/user/annotation.h"

enum { ASCII = 1, WIDE, REGISTERED };

/* nvtxEventAttributes_t */
struct attributes {
    uint16_t version, size;
    uint32_t category_and_colour[3];
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    void *message;
};

/* What a push and a pop return without a tool, too. */
enum { LEVEL_NOT_TRACKED = -2 };

/* A domain's handle is an annotation whose value is its name; the default domain's is null. */
typedef struct annotation domain;

static __attribute__((noinline)) struct annotation *add_in_domain(const domain *in, struct name name, uint64_t key)
{
    char buffer[LONGEST_NAME];
    struct text text = TEXT_IN(buffer);
    APPEND(&text, in->value, ": ");
    const char *bare = buffer + text.length;
    rsinst_append_bytes(&text, name.start, name.length);
    rsinst_site site = rsinst_define("user", "user", *bare ? bare : "(unnamed)", buffer, NULL, 0);
    return site ? rsinst_annotation_add((struct annotation){.key = key, .site = site}) : NULL;
}

static struct annotation *named(const domain *in, const char *text)
{
    struct name name = rsinst_name(text ? text : "");
    if (!in)
        return rsinst_named_region(name, 0, (struct source_line){0});
    uint64_t key = rsinst_key_of("n", name) + in->key;
    struct annotation *known = rsinst_annotation_find(key);
    return LIKELY(known) ? known : add_in_domain(in, name, key);
}

static const char *in_utf8(const wchar_t *wide, struct text text)
{
    for (; wide && *wide && text.length + 4 < text.capacity; wide++) {
        uint32_t code = (uint32_t)*wide <= 0x10ffff ? (uint32_t)*wide : 0xfffd;
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        char bytes[4] = {(char)(more ? 0xff80 >> more | code >> 6 * more : code)};
        for (unsigned i = 1; i <= more; i++)
            bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
        rsinst_append_bytes(&text, bytes, more + 1);
    }
    return text.start;
}

static __attribute__((noinline)) struct annotation *named_wide(const domain *in, const wchar_t *wide)
{
    char buffer[LONGEST_NAME];
    return named(in, in_utf8(wide, TEXT_IN(buffer)));
}

static struct annotation *described(const domain *in, const struct attributes *attributes)
{
    int32_t type = attributes ? attributes->message_type : 0;
    if (type == REGISTERED && attributes->message)
        return attributes->message;
    return type == WIDE ? named_wide(in, attributes->message) : named(in, type == ASCII ? attributes->message : NULL);
}

static domain *create_domain(const char *text)
{
    struct name name = rsinst_name(text ? text : "");
    uint64_t key = rsinst_key_of("N", name);
    domain *known = rsinst_annotation_find(key);
    char *copy = known || !name.length ? NULL : rsinst_allocate(name.length + 1);
    if (!copy)
        return known;
    rsinst_copy(copy, name.start, name.length);
    return rsinst_annotation_add((domain){.key = key, .value = copy});
}

static domain *create_domain_wide(const wchar_t *wide)
{
    char buffer[LONGEST_NAME];
    return create_domain(in_utf8(wide, TEXT_IN(buffer)));
}

static int push_in(const domain *in, struct annotation *annotation)
{
    rsinst_range_push(in ? in->key : RANGES_OF_NVTX, annotation);
    return LEVEL_NOT_TRACKED;
}

static int pop_in(const domain *in)
{
    if (UNLIKELY(!rsinst_range_pop(in ? in->key : RANGES_OF_NVTX)))
        rsinst_annotation_end(NULL, (struct source_line){0});
    return LEVEL_NOT_TRACKED;
}

static int pop(void)
{
    return pop_in(NULL);
}

static void end_in(const domain *in, uint64_t id)
{
    (void)in;
    rsinst_range_end(id);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): they are lists of parameters */
#define DEFINE_FORM(form, in, annotation, ...)                                                                         \
    static void mark_##form(__VA_ARGS__)                                                                               \
    {                                                                                                                  \
        rsinst_mark(annotation);                                                                                       \
    }                                                                                                                  \
    static uint64_t start_##form(__VA_ARGS__)                                                                          \
    {                                                                                                                  \
        return rsinst_range_start(annotation);                                                                         \
    }                                                                                                                  \
    static int push_##form(__VA_ARGS__)                                                                                \
    {                                                                                                                  \
        return push_in(in, annotation);                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_FORM(ascii, NULL, named(NULL, text), const char *text)
DEFINE_FORM(wide, NULL, named_wide(NULL, text), const wchar_t *text)
DEFINE_FORM(described, NULL, described(NULL, attributes), const struct attributes *attributes)
DEFINE_FORM(in_domain, in, described(in, attributes), const domain *in, const struct attributes *attributes)

typedef void (*function)(void);

enum { CALLBACK_TABLES = 1 };
enum { CORE = 1, DOMAINS = 5 };

/* NvtxExportTableCallbacks */
struct callback_tables {
    size_t size;
    int (*table_of)(int module, function ***slots, unsigned *last);
};

/* By their numbers in NVTX's tables. It makes those that are left out do nothing. */
static const struct {
    int module;
    unsigned slot;
    function function;
} functions[] = {
    {CORE, 1, (function)mark_described},
    {CORE, 2, (function)mark_ascii},
    {CORE, 3, (function)mark_wide},
    {CORE, 4, (function)start_described},
    {CORE, 5, (function)start_ascii},
    {CORE, 6, (function)start_wide},
    {CORE, 7, (function)rsinst_range_end},
    {CORE, 8, (function)push_described},
    {CORE, 9, (function)push_ascii},
    {CORE, 10, (function)push_wide},
    {CORE, 11, (function)pop},
    {DOMAINS, 1, (function)mark_in_domain},
    {DOMAINS, 2, (function)start_in_domain},
    {DOMAINS, 3, (function)end_in},
    {DOMAINS, 4, (function)push_in_domain},
    {DOMAINS, 5, (function)pop_in},
    {DOMAINS, 10, (function)named},
    {DOMAINS, 11, (function)named_wide},
    {DOMAINS, 12, (function)create_domain},
    {DOMAINS, 13, (function)create_domain_wide},
};

int rsinst_nvtx_attach(nvtx_exports *exports)
{
    const struct callback_tables *tables = exports(CALLBACK_TABLES);
    if (!tables || !rsinst_measuring())
        return 0;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        function **slots = NULL;
        unsigned last = 0, slot = functions[i].slot;
        if (tables->table_of(functions[i].module, &slots, &last) && slot <= last && slots[slot])
            *slots[slot] = functions[i].function;
    }
    return 1;
}

bool rsinst_nvtx_has_named_tool(void)
{
    const char *tool = rsinst_variable(NVTX_VARIABLE);
    if (tool && !rsinst_equal(rsinst_after_last(tool, '/'), "librsinst-nvtx.so"))
        WARN("NVTX ranges are not measured: the tool in ", NVTX_VARIABLE, " goes first; unset it to measure them");
    return tool;
}

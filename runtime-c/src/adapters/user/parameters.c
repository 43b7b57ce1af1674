/* Parameters: each value is a child of the innermost region, and stays open until that ends. */
#include "adapters/user/annotation.h"
#include "rsinst_call_tree.h"

/* Each value costs memory, and a loop counter may have billions. */
enum { MOST_VALUES = 10000 };
#define OTHER_VALUES "(other)"

static __attribute__((noinline)) struct annotation *add_value(uint64_t key, struct name name, struct name value)
{
    char buffer[LONGEST_NAME];
    struct text text = TEXT_IN(buffer);
    rsinst_append_bytes(&text, name.start, name.length);
    APPEND(&text, "=");
    rsinst_append_bytes(&text, value.start, value.length);
    rsinst_site site = rsinst_define_user("parameter", rsinst_name(buffer), (struct source_line){0});
    return site ? rsinst_annotation_add((struct annotation){.key = key, .site = site}) : NULL;
}

static struct annotation *value_of(struct name name, struct name value)
{
    uint64_t name_key = rsinst_key_of("p", name), values_key = rsinst_hash_text(name_key, "=");
    uint64_t key = rsinst_hash(values_key, value.start, value.length);
    struct annotation *known = rsinst_annotation_find(key);
    if (LIKELY(known))
        return known;
    struct annotation *parameter = rsinst_annotation_find(name_key);
    parameter = parameter ? parameter : rsinst_annotation_add((struct annotation){.key = name_key});
    if (parameter && __atomic_load_n(&parameter->values, __ATOMIC_RELAXED) < MOST_VALUES) {
        __atomic_add_fetch(&parameter->values, 1, __ATOMIC_RELAXED);
        return add_value(key, name, value);
    }
    known = rsinst_annotation_find(values_key);
    return known ? known : add_value(values_key, name, rsinst_name(OTHER_VALUES));
}

/* Whether two records agree up to their first equals sign. */
static bool have_one_name(const char *a, const char *b)
{
    for (; *a && *a == *b; a++, b++)
        if (rsinst_after(a, "%3D") && rsinst_after(b, "%3D"))
            return true;
    return !*a;
}

void rsinst_parameter_text(struct name name, struct name value)
{
    struct thread *thread = rsinst_thread();
    struct annotation *annotation =
        thread && !rsinst_is_paused() && !rsinst_in_unrecorded_annotation() ? value_of(name, value) : NULL;
    if (!annotation)
        return;
    struct region *region = (struct region *)annotation->site;
    /* A new value within one visit takes the place of the old, so that a loop does not nest them. */
    for (const struct rsinst_node *node = thread->current; node->role == NODE_PARAMETER; node = node->link.parent)
        if (have_one_name(rsinst_region_of(node)->text, region->text))
            rsinst_close_below(thread, node->link.parent, rsinst_now());
    rsinst_enter_region(region);
}

static void parameter_number(struct name name, const char *sign, uint64_t magnitude)
{
    char buffer[24];
    struct text text = TEXT_IN(buffer);
    APPEND(&text, sign);
    rsinst_append_number(&text, magnitude, 10);
    rsinst_parameter_text(name, (struct name){buffer, text.length});
}

void rsinst_parameter_unsigned(struct name name, uint64_t value)
{
    parameter_number(name, "", value);
}

void rsinst_parameter_signed(struct name name, int64_t value)
{
    parameter_number(name, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value);
}

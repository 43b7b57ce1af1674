/* Chooses the allocations that are tracked, where RSINST_HEAP_FRACTION asks for only some. */
#include "heap.h"
#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

uint64_t rsinst_heap_lots;
static uint64_t chances;

void rsinst_heap_fraction_start(void)
{
    const char *fraction = rsinst_setting(SETTING_HEAP_FRACTION);
    if (!fraction)
        return;
    chances = rsinst_parse_number(&fraction, 10);
    uint64_t lots = *fraction++ == '/' ? rsinst_parse_number(&fraction, 10) : 1;
    if (chances >= lots)
        return;
    rsinst_heap_lots = lots;
    char note[200];
    struct text text = TEXT_IN(note);
    APPEND(&text, "each allocation was tracked with a chance of ");
    rsinst_append_number(&text, chances, 10);
    APPEND(&text, " in ");
    rsinst_append_number(&text, lots, 10);
    APPEND(&text, "; the heap's figures cover only those allocations, and are not scaled up");
    rsinst_note("warning", note);
}

bool rsinst_heap_is_drawn(void)
{
    /* Marsaglia's xorshift. */
    static __thread uint64_t state;
    state = state ? state : rsinst_now() * UINT64_C(0x9e3779b97f4a7c15) | 1;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state % rsinst_heap_lots < chances;
}

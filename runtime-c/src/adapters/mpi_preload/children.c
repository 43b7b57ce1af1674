/* Gives the programs that this process starts the gate in place of the adapter, which would bring its MPI into them. */
#include <unistd.h>

#include "rsinst_process.h"
#include "rsinst_text.h"

/* Defined by the text that includes this one: the two file names, each after a slash. */
static const char *const adapter_name, *const gate_name;

static char *with_gate(char *entry)
{
    size_t capacity = rsinst_length(entry) + rsinst_length(gate_name) + 1;
    for (const char *at = entry; *at; at++) {
        const char *rest = rsinst_after(at, adapter_name);
        char *changed = rest ? rsinst_allocate(capacity) : NULL;
        if (changed) {
            struct text text = rsinst_text(changed, capacity);
            rsinst_append_bytes(&text, entry, (size_t)(at - entry));
            APPEND(&text, gate_name, rest);
            return changed;
        }
    }
    return entry;
}

__attribute__((constructor)) static void hand_on_the_gate(void)
{
    for (char **entry = __environ; entry && *entry; entry++)
        if (rsinst_after(*entry, "LD_PRELOAD="))
            *entry = with_gate(*entry);
}

/* Remembers the sites of the latest names, since defining one takes a system call. */
#include "adapters/library/named.h"

#include "rsinst_text.h"

enum { REMEMBERED = 64 };

static __thread struct remembered {
    uint64_t hash;
    rsinst_site site;
} latest[REMEMBERED];

rsinst_site rsinst_site_named(const char *kind, const char *role, const char *name)
{
    name = name && *name ? name : "(unnamed)";
    uint64_t hash = rsinst_hash_text(rsinst_hash(HASH_START, &role, sizeof role), name);
    struct remembered *slot = &latest[(hash >> 32) % REMEMBERED];
    if (slot->hash != hash || !slot->site)
        *slot = (struct remembered){hash, rsinst_define(kind, role, name, name, NULL, 0)};
    return slot->site;
}

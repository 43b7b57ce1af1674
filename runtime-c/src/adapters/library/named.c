/* Remembers the sites of the latest names, since defining one takes a system call. */
#include "adapters/library/named.h"

#include "rsinst_text.h"

enum { REMEMBERED = 64 };

static __thread struct remembered {
    uint64_t hash;
    rsinst_site site;
} latest[REMEMBERED];

rsinst_site rsinst_site_placed(const char *kind, const char *role, const char *short_name, const char *name,
                               const char *file, unsigned line)
{
    uint64_t hash = rsinst_hash_text(rsinst_hash(HASH_START, &role, sizeof role), name ? name : short_name);
    if (line)
        hash = rsinst_hash_text(rsinst_hash(hash, &line, sizeof line), file ? file : "");
    struct remembered *slot = &latest[(hash >> 32) % REMEMBERED];
    if (slot->hash != hash || !slot->site)
        *slot = (struct remembered){hash, rsinst_define(kind, role, short_name, name, file, line)};
    return slot->site;
}

rsinst_site rsinst_site_named(const char *kind, const char *role, const char *name)
{
    return rsinst_site_placed(kind, role, name && *name ? name : "(unnamed)", NULL, NULL, 0);
}

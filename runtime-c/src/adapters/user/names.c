/* The table in which all threads and copies of the runtime find annotations. */
#include "adapters/user/annotation.h"

enum { BUCKETS = 16 * 1024 };

static struct annotation **bucket_of(uint64_t key)
{
    static struct annotation **known;
    struct annotation **buckets = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!buckets) && !rsinst_is_guarded() && rsinst_measuring()) {
        buckets = rsinst_shared("annotations", BUCKETS * sizeof(struct annotation *));
        __atomic_store_n(&known, buckets, __ATOMIC_RELEASE);
    }
    return buckets ? &buckets[(key ^ key >> 32) % BUCKETS] : NULL;
}

struct annotation *rsinst_annotation_find(uint64_t key)
{
    struct annotation **bucket = bucket_of(key);
    struct annotation *annotation = bucket ? __atomic_load_n(bucket, __ATOMIC_ACQUIRE) : NULL;
    while (annotation && annotation->key != key)
        annotation = annotation->next;
    return annotation;
}

struct annotation *rsinst_annotation_add(struct annotation annotation)
{
    struct annotation **bucket = bucket_of(annotation.key);
    if (!bucket || rsinst_is_guarded())
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    struct annotation *kept = rsinst_annotation_find(annotation.key);
    if (!kept && (kept = rsinst_allocate(sizeof *kept))) {
        *kept = annotation;
        kept->next = *bucket;
        __atomic_store_n(bucket, kept, __ATOMIC_RELEASE);
    }
    rsinst_unguard(guard);
    return kept;
}

rsinst_site rsinst_define_user(const char *role, struct name name, struct source_line where)
{
    char name_buffer[LONGEST_NAME], file_buffer[LONGEST_NAME];
    struct text text = TEXT_IN(name_buffer), file = TEXT_IN(file_buffer);
    rsinst_append_bytes(&text, name.start, name.length);
    rsinst_append_file(&file, where);
    return rsinst_define("user", role, text.length ? name_buffer : "(unnamed)", NULL, file_buffer, where.line);
}

/* The files that the process has used, and which of them each descriptor means.
 *
 * The kernel names a descriptor when it is first used. So those that were inherited, or made by a call that has no
 * stand-in, need nothing special; it is only the end of a descriptor that must be seen. */
#include "io.h"
#include "rsinst_process.h"
#include "rsinst_text.h"

enum { REMEMBERED_DESCRIPTORS = 1 << 16, FIRST_CHAINS = 256 };

struct file {
    struct file *next;
    uint64_t hash;
    /* Its record in the image of this generation. */
    struct file_record *record;
    uint32_t generation;
    char name[];
};

/* The kernel is asked anew about higher ones at each call. */
static struct file *by_descriptor[REMEMBERED_DESCRIPTORS];
static unsigned highest_remembered;

/* Changes under the process's lock. */
static struct {
    struct file **chains;
    size_t chain_count;
    size_t count;
} files;

static bool grow_chains(void)
{
    size_t count = files.chain_count ? 4 * files.chain_count : FIRST_CHAINS;
    struct file **chains = rsinst_allocate(count * sizeof(struct file *));
    if (!chains)
        return false;
    for (size_t i = 0; i < files.chain_count; i++) {
        for (struct file *file = files.chains[i], *next; file; file = next) {
            next = file->next;
            file->next = chains[file->hash % count];
            chains[file->hash % count] = file;
        }
    }
    files.chains = chains;
    IN_ORDER();
    files.chain_count = count;
    return true;
}

static struct file *file_named(const char *name)
{
    if (files.count >= files.chain_count && !grow_chains())
        return NULL;
    uint64_t hash = rsinst_hash_text(HASH_START, name) >> 16;
    struct file **chain = &files.chains[hash % files.chain_count];
    for (struct file *file = *chain; file; file = file->next)
        if (file->hash == hash && rsinst_equal(file->name, name))
            return file;
    size_t size = rsinst_length(name) + 1;
    struct file *file = rsinst_allocate(sizeof *file + size);
    if (!file)
        return NULL;
    file->next = *chain;
    file->hash = hash;
    rsinst_copy(file->name, name, size);
    IN_ORDER();
    *chain = file;
    files.count++;
    return file;
}

/* What has no path is known by its kind. */
static const char *readable_name(int descriptor, char *target, size_t length)
{
    static const char *const streams[] = {"(standard input)", "(standard output)", "(standard error)"};
    static const char unlinked[] = " (deleted)";
    if (descriptor <= STDERR_FILENO && (*target != '/' || rsinst_after(target, "/dev/pts/")))
        return streams[descriptor];
    if (*target != '/')
        return rsinst_after(target, "pipe:") ? "(pipes)" : rsinst_after(target, "socket:") ? "(sockets)" : "(other)";
    if (length >= sizeof unlinked && rsinst_equal(target + length - (sizeof unlinked - 1), unlinked))
        target[length - (sizeof unlinked - 1)] = '\0';
    return target;
}

static struct file *ask_kernel(int descriptor)
{
    /* The lock protects it, and a signal handler's stack may have no room for it. */
    static char target[PATH_MAX];
    char link[48];
    struct text path = TEXT_IN(link);
    APPEND(&path, "/proc/thread-self/fd/");
    rsinst_append_number(&path, (uint64_t)descriptor, 10);
    long length = SYSTEM(readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    if (length <= 0 && SYSTEM(fcntl, descriptor, F_GETFD) < 0)
        return NULL;
    length = length < 0 ? 0 : length;
    target[length] = '\0';
    return file_named(readable_name(descriptor, target, (size_t)length));
}

static void remember(int descriptor, struct file *file)
{
    /* The child of vfork has its own descriptors, but its parent's memory. */
    if ((unsigned)descriptor >= REMEMBERED_DESCRIPTORS || !rsinst_is_own_process())
        return;
    unsigned highest = __atomic_load_n(&highest_remembered, __ATOMIC_RELAXED);
    while (highest < (unsigned)descriptor && !__atomic_compare_exchange_n(&highest_remembered, &highest, descriptor,
                                                                          true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    __atomic_store_n(&by_descriptor[descriptor], file, __ATOMIC_RELEASE);
}

struct file *rsinst_file_if_known(int descriptor)
{
    bool is_remembered = (unsigned)descriptor < REMEMBERED_DESCRIPTORS;
    return is_remembered ? __atomic_load_n(&by_descriptor[descriptor], __ATOMIC_ACQUIRE) : NULL;
}

struct file *rsinst_file_of(int descriptor)
{
    struct file *file = rsinst_file_if_known(descriptor);
    if (LIKELY(file) || descriptor < 0 || !rsinst_may_add())
        return file;
    struct guard guard = rsinst_guard_and_lock();
    file = ask_kernel(descriptor);
    remember(descriptor, file);
    rsinst_unguard(guard);
    return file;
}

void rsinst_forget_descriptors(unsigned first, unsigned last)
{
    unsigned highest = __atomic_load_n(&highest_remembered, __ATOMIC_RELAXED);
    for (unsigned descriptor = first; descriptor <= last && descriptor <= highest; descriptor++)
        __atomic_store_n(&by_descriptor[descriptor], NULL, __ATOMIC_RELAXED);
}

void rsinst_copy_descriptor(int original, int copy)
{
    struct file *file = rsinst_file_if_known(original);
    rsinst_forget_descriptors((unsigned)copy, (unsigned)copy);
    if (file)
        remember(copy, file);
}

struct file_record *rsinst_file_record(struct file *file)
{
    if (!file)
        return NULL;
    uint32_t generation = rsinst_generation(), id;
    if (LIKELY(__atomic_load_n(&file->generation, __ATOMIC_ACQUIRE) == generation))
        return file->record;
    if (!rsinst_may_add())
        return NULL;
    struct guard guard = rsinst_guard_and_lock();
    if (file->generation != generation) {
        size_t size = rsinst_length(file->name) + 1;
        file->record = rsinst_process_record(sizeof(struct file_record) + size, &id);
        if (file->record) {
            rsinst_copy(file->record->name, file->name, size);
            rsinst_publish(&file->record->head, (enum record_type)TYPE_FILE);
        }
        __atomic_store_n(&file->generation, generation, __ATOMIC_RELEASE);
    }
    rsinst_unguard(guard);
    return file->record;
}

/* Notes what a process and its threads are. */
#include "core/image.h"
#include "core/lineage.h"
#include "core/process.h"
#include "core/secrets.h"
#include "rsinst_text.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { LONGEST_COMMAND = 16 * 1024, MOST_PROCESSORS = 4096 };

/* The rest of the environment may hold secrets. */
static const char *const setting_prefixes[] = {"OMP_", "GOMP_", "KMP_", "RSINST_", "SCOREP_"};

static void note(const char *key, const char *value)
{
    rsinst_image_note(0, key, value, rsinst_length(value));
}

static void note_paths(char *buffer)
{
    long size = SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", buffer, LONGEST_COMMAND);
    if (size > 0)
        rsinst_image_note(0, "program", buffer, (size_t)size);
    if (SYSTEM(getcwd, buffer, LONGEST_COMMAND) > 0)
        note("directory", buffer);
}

/* Returns whether anything was masked. */
static bool note_masked(const char *key, const char *previous, const char *word, char *buffer)
{
    struct text shown = rsinst_text(buffer, LONGEST_COMMAND);
    rsinst_append_masked(&shown, previous, word);
    note(key, buffer);
    return !rsinst_equal(buffer, word);
}

/* `command` has room for two of the longest. */
static void note_command(char *command)
{
    size_t size = rsinst_read_file("/proc/self/cmdline", command, LONGEST_COMMAND);
    char *buffer = command + size + 1;
    bool is_cut = size == LONGEST_COMMAND - 1, is_masked = false;
    /* A URL that is cut before its `@` would pass for one without credentials. */
    while (is_cut && size && command[size - 1] && command[size - 1] != ' ')
        command[--size] = '\0';
    const char *previous = "";
    for (const char *word = command; word < command + size; previous = word, word += rsinst_length(word) + 1)
        is_masked |= note_masked("argument", previous, word, buffer);
    if (is_cut)
        note("argument", "...");
    if (is_masked) {
        struct text digest = rsinst_text(buffer, LONGEST_COMMAND);
        rsinst_append_number(&digest, rsinst_private_digest(command, size), 16);
        note("withheld", buffer);
    }
}

static void note_identity(void)
{
    char buffer[200];
    struct text text = TEXT_IN(buffer);
    rsinst_append_host(&text);
    note("host", buffer);

    struct identity own = rsinst_own_identity();
    text = TEXT_IN(buffer);
    rsinst_append_machine(&text);
    APPEND(&text, " ");
    rsinst_append_number(&text, own.pid, 10);
    APPEND(&text, " ");
    rsinst_append_number(&text, own.start, 10);
    note("process", buffer);
}

static void note_processors(void)
{
    /* No launcher binds the first process, so it has all processors of the host or container. */
    uint64_t mask[MOST_PROCESSORS / 64] = {0}, count = 0;
    SYSTEM(sched_getaffinity, 1, sizeof mask, mask);
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        for (uint64_t bits = mask[i]; bits; bits &= bits - 1)
            count++;
    char buffer[24];
    struct text text = TEXT_IN(buffer);
    rsinst_append_number(&text, count, 10);
    note("processors", buffer);
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ebx & bit_AVX2)
        note("vector_bits", "256");
#endif
}

void rsinst_describe_process(void)
{
    /* A signal handler's stack may be too small for these. */
    char *buffer = rsinst_allocate((size_t)2 * LONGEST_COMMAND);
    if (buffer) {
        note_paths(buffer);
        note_command(buffer);
    }
    note_identity();
    note_processors();
    note("clock", rsinst_process->clock.is_counter ? "cycle counter" : "clock_gettime");
    for (char **entry = __environ; buffer && entry && *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(setting_prefixes); i++)
            if (rsinst_after(*entry, setting_prefixes[i]))
                note_masked("setting", "", *entry, buffer);
}

static bool has_bit(const uint64_t *mask, unsigned bit)
{
    return bit < MOST_PROCESSORS && mask[bit / 64] >> bit % 64 & 1;
}

void rsinst_describe_thread(uint32_t thread_id)
{
    uint64_t mask[MOST_PROCESSORS / 64] = {0};
    long bytes = SYSTEM(sched_getaffinity, 0, sizeof mask, mask);
    char buffer[512];
    struct text list = TEXT_IN(buffer);
    for (unsigned cpu = 0; cpu < bytes * 8; cpu++) {
        if (!has_bit(mask, cpu))
            continue;
        unsigned first = cpu;
        while (has_bit(mask, cpu + 1))
            cpu++;
        APPEND(&list, list.length ? "," : "");
        rsinst_append_number(&list, first, 10);
        if (cpu > first) {
            APPEND(&list, "-");
            rsinst_append_number(&list, cpu, 10);
        }
    }
    if (list.length)
        rsinst_image_note(thread_id, "cpus", buffer, list.length);
}

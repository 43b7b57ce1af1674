/* Reads the identities of processes from /proc, and the launch from the launcher's variables. */
#include "core/lineage.h"

#include <sys/utsname.h>
#include <time.h>

#include "core/clock.h"
#include "core/proc.h"
#include "core/secrets.h"

static uint64_t number_in(const char *text)
{
    return rsinst_parse_number(&text, 10);
}

/* Reading /proc is a good part of the start-up, and the callers hold the lock. */
static struct identity own_identity;
static long own_pid;
static char machine[96];

static bool is_shell(const char *stat)
{
    static const char shells[][8] = {"(sh) ", "(bash) ", "(dash) ", "(zsh) "};
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (rsinst_after(rsinst_field(stat, 1), shells[i]))
            return true;
    return false;
}

static void read_members(struct lineage *lineage, unsigned most)
{
    long self = SYSTEM(getpid);
    /* A forked child may be in another namespace. */
    if (own_pid != self)
        *machine = '\0';
    own_pid = self;
    lineage->count = 0;
    lineage->is_parent_a_shell = false;
    uint64_t pid = 0;
    char stat[512];
    while (lineage->count < most && rsinst_read_process_file(pid, "stat", stat, sizeof stat)) {
        lineage->members[lineage->count++] = (struct identity){number_in(stat), rsinst_stat_number(stat, STAT_START)};
        lineage->is_parent_a_shell |= lineage->count == 2 && is_shell(stat);
        pid = rsinst_stat_number(stat, STAT_PARENT);
        if (pid == 0)
            break;
    }
    if (lineage->count == 0)
        lineage->members[lineage->count++] =
            (struct identity){(uint64_t)self, (uint64_t)rsinst_nanoseconds(CLOCK_REALTIME)};
    own_identity = lineage->members[0];
}

void rsinst_read_lineage(struct lineage *lineage)
{
    read_members(lineage, COUNT_OF(lineage->members));
}

struct identity rsinst_own_identity(void)
{
    struct lineage lineage;
    if (own_pid != SYSTEM(getpid))
        read_members(&lineage, 1);
    return own_identity;
}

void rsinst_append_host(struct text *text)
{
    struct utsname names = {0};
    SYSTEM(uname, &names);
    APPEND(text, names.nodename);
}

static void read_machine(struct text *text)
{
    char buffer[64] = {0};
    size_t length = rsinst_read_file("/proc/sys/kernel/random/boot_id", buffer, sizeof buffer);
    rsinst_append_bytes(text, length ? buffer : "?", length ? length - 1 : 1);
    APPEND(text, " ");
    long size = SYSTEM(readlinkat, AT_FDCWD, "/proc/self/ns/pid", buffer, sizeof buffer);
    rsinst_append_bytes(text, size > 0 ? buffer : "?", size > 0 ? (size_t)size : 1);
}

void rsinst_append_machine(struct text *text)
{
    if (!*machine) {
        struct text fresh = TEXT_IN(machine);
        read_machine(&fresh);
    }
    APPEND(text, machine);
}

/* A row of spec/launchers.txt. Each text is a list of words, and each word ends in NUL. */
struct launcher {
    const char *rank, *needs, *size, *local, *launch, *commands, *daemons;
    bool by_job, by_proxy, by_step, by_shell;
};

/* The first row holds the schedulers' variables. */
static const struct launcher launchers[] = {
#include "core/launchers.def"
};

static const char *next_word(const char *word)
{
    return word + rsinst_length(word) + 1;
}

static const char *first_value(const char *variables)
{
    for (const char *name = variables; name && *name; name = next_word(name))
        if (rsinst_variable(name))
            return rsinst_variable(name);
    return NULL;
}

static uint64_t hash_values(uint64_t key, const char *variables)
{
    for (const char *name = variables; name && *name; name = next_word(name))
        if (rsinst_variable(name))
            key = rsinst_hash_text(rsinst_hash_text(key, name), rsinst_variable(name));
    return key;
}

/* Hydra sets no job variable, but tells each of its proxies the same address. */
static bool hash_hydra_port(const struct lineage *lineage, uint64_t *key)
{
    for (unsigned i = 1; i < lineage->count; i++) {
        char words[1024];
        const char *end = words + rsinst_read_process_file(lineage->members[i].pid, "cmdline", words, sizeof words);
        if (!rsinst_equal(rsinst_after_last(words, '/'), "hydra_pmi_proxy"))
            continue;
        for (const char *word = words, *next; (next = next_word(word)) < end; word = next) {
            if (rsinst_equal(word, "--control-port") || rsinst_equal(word, "--upstream-port")) {
                *key = rsinst_hash_text(HASH_START, next);
                return true;
            }
        }
    }
    return false;
}

static uint64_t launch_key(const struct launcher *launcher, const struct lineage *lineage)
{
    uint64_t key = HASH_START;
    if (launcher->by_proxy && hash_hydra_port(lineage, &key))
        return key;
    key = hash_values(hash_values(key, launcher->by_job ? launchers->launch : NULL), launcher->launch);
    if (key != HASH_START)
        return key;
    /* The key is stored, so secrets could be guessed from it. */
    char command[1024], buffer[1024];
    struct text shown = TEXT_IN(buffer);
    const char *previous = "", *end = command + rsinst_read_process_file(0, "cmdline", command, sizeof command);
    for (const char *word = command; word < end; previous = word, word = next_word(word))
        rsinst_append_masked(&shown, previous, word);
    return rsinst_hash_text(key, buffer);
}

static bool is_spawned(void)
{
    const char *flag = rsinst_variable("PMI_SPAWNED");
    return rsinst_variable("OMPI_PARENT_PORT") || (flag && !rsinst_equal(flag, "0"));
}

/* A batch script and the shell of salloc have Slurm's rank and size too, but no step or one of the reserved numbers. */
static bool is_slurm_step(void)
{
    const char *step = rsinst_variable("SLURM_STEP_ID");
    return step && number_in(step) < 0xfffffff0;
}

/* An interactive shell has a terminal, and gives each command a process group apart from its own. */
static bool is_typed_under_srun(void)
{
    if (!rsinst_variable("SLURM_PTY_PORT") || SYSTEM(getpgid, 0) == SYSTEM(getsid, 0))
        return false;
    long terminal = SYSTEM(openat, AT_FDCWD, "/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        SYSTEM(close, terminal);
    return terminal >= 0;
}

struct launch rsinst_find_launch(const struct lineage *lineage)
{
    for (const struct launcher *launcher = launchers; launcher < launchers + COUNT_OF(launchers); launcher++) {
        const char *rank = first_value(launcher->rank), *size = first_value(launcher->size);
        if (!rank || (launcher->needs && !first_value(launcher->needs)) || (launcher->by_step && !is_slurm_step()) ||
            (launcher->by_shell && number_in(rank) == 0 && is_typed_under_srun()))
            continue;
        struct launch launch = {(int32_t)(number_in(rank) & INT32_MAX),
                                size ? (int32_t)(number_in(size) & INT32_MAX) : 0, launch_key(launcher, lineage),
                                is_spawned()};
        launch.key = rsinst_hash(launch.key, &launch.size, sizeof launch.size);
        /* Hydra starts spawned processes through the proxies of their parents. */
        launch.key = rsinst_hash(launch.key, &launch.is_spawned, sizeof launch.is_spawned);
        return launch;
    }
    return (struct launch){.rank = -1};
}

uint64_t rsinst_local_rank(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (first_value(launchers[i].local))
            return number_in(first_value(launchers[i].local));
    return 0;
}

static bool is_among(const char *name, const char *programs)
{
    for (const char *known = programs; known && *known; known = next_word(known)) {
        const char *ending = rsinst_after(name, known);
        if (ending && (*ending == '\0' || *ending == '.'))
            return true;
    }
    return false;
}

bool rsinst_is_launcher(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (is_among(name, launchers[i].commands) || is_among(name, launchers[i].daemons))
            return true;
    return false;
}

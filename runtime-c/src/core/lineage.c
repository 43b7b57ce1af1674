/* Reads the identities of processes from /proc, and the launch from the launcher's variables. */
#include "core/lineage.h"

#include <sys/utsname.h>
#include <time.h>

#include "core/clock.h"
#include "core/secrets.h"

static size_t read_process_file(uint64_t pid, const char *name, char *buffer, size_t capacity)
{
    char path[64];
    struct text text = TEXT_IN(path);
    APPEND(&text, pid ? "/proc/" : "/proc/self");
    if (pid)
        rsinst_append_number(&text, pid, 10);
    APPEND(&text, "/", name);
    return rsinst_read_file(path, buffer, capacity);
}

static uint64_t number_in(const char *text)
{
    return rsinst_parse_number(&text, 10);
}

/* Reading /proc is a good part of the start-up, and the callers hold the lock. */
static struct identity own_identity;
static long own_pid;
static char machine[96];

void rsinst_read_lineage(struct lineage *lineage, unsigned most)
{
    if (most == 1 && own_pid == SYSTEM(getpid)) {
        *lineage = (struct lineage){.members = {own_identity}, .count = 1};
        return;
    }
    /* A forked child may be in another namespace. */
    if (own_pid != SYSTEM(getpid))
        *machine = '\0';
    lineage->count = 0;
    uint64_t pid = 0;
    char stat[512];
    while (lineage->count < most && read_process_file(pid, "stat", stat, sizeof stat)) {
        /* The name in field 2 may hold anything, and ends at the last parenthesis. */
        const char *after_name = rsinst_after_last(stat, ')');
        lineage->members[lineage->count++] =
            (struct identity){number_in(stat), number_in(rsinst_field(after_name, 20))};
        pid = number_in(rsinst_field(after_name, 2));
        if (pid == 0)
            break;
    }
    if (lineage->count == 0)
        lineage->members[lineage->count++] =
            (struct identity){(uint64_t)SYSTEM(getpid), (uint64_t)rsinst_nanoseconds(CLOCK_REALTIME)};
    own_identity = lineage->members[0];
    own_pid = SYSTEM(getpid);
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

struct launcher {
    const char *rank;
    const char *size;
    const char *job[4];
};

/* MPI launchers come first, because under a scheduler they inherit its variables. */
static const struct launcher launchers[] = {
    /* Open MPI 4's namespace has only 16 bits of its own; the other two tell launches apart. */
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "OMPI_MCA_orte_hnp_uri"}},
    {"PALS_RANKID", "PMI_SIZE", {"PALS_APID"}},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", {"LSB_JOBID", "LSB_JOBINDEX", "PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "FLUX_JOB_ID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"SLURM_PROCID", "SLURM_NTASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"PMIX_RANK", "", {"PMIX_NAMESPACE"}},
};

/* Hydra sets no job variable, but tells each of its proxies the same address. */
static bool hash_hydra_port(const struct lineage *lineage, uint64_t *key)
{
    for (unsigned i = 1; i < lineage->count; i++) {
        char words[1024];
        const char *end = words + read_process_file(lineage->members[i].pid, "cmdline", words, sizeof words);
        if (!rsinst_equal(rsinst_after_last(words, '/'), "hydra_pmi_proxy"))
            continue;
        for (const char *word = words, *next; (next = word + rsinst_length(word) + 1) < end; word = next) {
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
    if (rsinst_equal(launcher->rank, "PMI_RANK") && hash_hydra_port(lineage, &key))
        return key;
    for (size_t i = 0; i < COUNT_OF(launcher->job) && launcher->job[i]; i++)
        if (rsinst_variable(launcher->job[i]))
            key = rsinst_hash_text(key, rsinst_variable(launcher->job[i]));
    if (key != HASH_START)
        return key;
    /* The key is stored, so secrets could be guessed from it. */
    char command[1024], buffer[1024];
    struct text shown = TEXT_IN(buffer);
    const char *previous = "", *end = command + read_process_file(0, "cmdline", command, sizeof command);
    for (const char *word = command; word < end; previous = word, word += rsinst_length(word) + 1)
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

struct launch rsinst_find_launch(const struct lineage *lineage)
{
    for (const struct launcher *launcher = launchers; launcher < launchers + COUNT_OF(launchers); launcher++) {
        const char *rank = rsinst_variable(launcher->rank), *size = rsinst_variable(launcher->size);
        bool is_slurm = rsinst_equal(launcher->rank, "SLURM_PROCID");
        if (!rank || (is_slurm && (!size || !is_slurm_step())))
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

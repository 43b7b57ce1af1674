/* Finds the folder of the run, without a word between its processes. */
#include "core/place.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "core/lineage.h"
#include "core/node/errand.h"
#include "core/node/roster.h"

/* File systems on which a shared mapping is slow, or is not kept up to date: statfs(2) and their own sources. */
static const uint32_t remote_file_systems[] = {
    0x6969,     /* NFS */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0xaad7aaea, /* PanFS */
    0x00c36400, /* Ceph */
    0x18031977, /* WekaFS */
    0x20030528, /* OrangeFS */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB2 */
    0x3e3f,     /* Cray DVS */
    0x65735546, /* FUSE */
    0x01021997, /* 9P */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
};

static bool says_absent(long result)
{
    return result == -ENOENT || result == -ESTALE;
}

/* Whether a folder is on one of those, or the negated error number if it is absent. */
static long remoteness(const char *folder)
{
    struct statfs facts = {0};
    long result = SYSTEM(statfs, folder, &facts);
    if (says_absent(result))
        return result;
    for (size_t i = 0; i < COUNT_OF(remote_file_systems); i++)
        if ((uint32_t)facts.f_type == remote_file_systems[i])
            return true;
    return false;
}

bool rsinst_is_remote(const char *folder)
{
    return remoteness(folder) > 0;
}

void rsinst_append_file_host(struct text *text)
{
    size_t start = text->length;
    rsinst_append_host(text);
    for (char *c = text->start + start; *c; c++)
        if (*c == '/' || (*c == '.' && c == text->start + start))
            *c = '_';
}

const char *rsinst_run_folder(void)
{
    return rsinst_process->place.run_folder;
}

const char *rsinst_image_name(void)
{
    return rsinst_process->place.image_name;
}

int rsinst_open_image_folder(void)
{
    return rsinst_open(AT_FDCWD, rsinst_image_folder(&rsinst_process->place), O_RDONLY | O_DIRECTORY);
}

/* Absolute, because the program may change its directory. */
static void append_experiment(struct text *path)
{
    const char *chosen = rsinst_setting(SETTING_OUT);
    if (!chosen || *chosen != '/') {
        long size = SYSTEM(getcwd, path->start, path->capacity);
        path->length = size > 0 && *path->start == '/' ? (size_t)size - 1 : 0;
        APPEND(path, path->length ? "/" : "./");
    }
    const char *program = rsinst_after_last(program_invocation_name ? program_invocation_name : "", '/');
    if (chosen)
        APPEND(path, chosen);
    else
        APPEND(path, *program ? program : "program", ".rsinst");
}

/* Makes a folder and its parents. Returns 0, or the negated error number, which is -EEXIST if it was there. */
static long make_folders(char *path)
{
    long result = SYSTEM(mkdirat, AT_FDCWD, path, 0777);
    if (result != -ENOENT)
        return result;
    for (char *c = path + 1; *c; c++) {
        if (*c == '/') {
            *c = '\0';
            SYSTEM(mkdirat, AT_FDCWD, path, 0777);
            *c = '/';
        }
    }
    return SYSTEM(mkdirat, AT_FDCWD, path, 0777);
}

long rsinst_make_run_folder(struct place *place, bool with_parents)
{
    char *last_slash = (char *)rsinst_after_last(place->run_folder, '/') - 1;
    *last_slash = '\0';
    long result = with_parents ? make_folders(place->run_folder) : SYSTEM(mkdirat, AT_FDCWD, place->run_folder, 0777);
    *last_slash = '/';
    return result == 0 || result == -EEXIST ? SYSTEM(mkdirat, AT_FDCWD, place->run_folder, 0777) : result;
}

struct claim {
    uint64_t rank;
    uint64_t mark; /* of the process */
};

/* Only on one host are small writes sure to be coherent. */
int rsinst_open_claims(const struct place *place)
{
    char name[96];
    struct text text = TEXT_IN(name);
    APPEND(&text, ".claims-");
    rsinst_append_file_host(&text);
    return rsinst_open_in(place->run_folder, name, O_RDWR | O_CREAT | O_APPEND);
}

uint64_t rsinst_copy_claims(int from, uint64_t offset, int to)
{
    struct claim claims[64];
    for (long size; (size = SYSTEM(pread64, from, claims, sizeof claims, offset)) > 0; offset += (uint64_t)size)
        if (rsinst_write_at(to, claims, (size_t)size, offset) != 0)
            break;
    return offset;
}

static int open_claims_on_node(const struct process *process)
{
    return rsinst_open(process->membership.folder, CLAIMS_NAME, O_RDWR | O_CREAT | O_APPEND);
}

static long make_folder(struct process *process)
{
    long result = rsinst_make_run_folder(&process->place, process->generation == 1);
    return result == -EEXIST ? 0 : result;
}

/* Returns whether the images belong on the node, or the negated error number. `has_claims` also makes sure that the
 * process may write in the run's folder. */
static long try_to_prepare(struct process *process, bool has_claims)
{
    struct place *place = &process->place;
    long error = make_folder(process);
    if (error)
        return error;
    long is_on_node = place->storage == STORAGE_AUTO ? remoteness(place->run_folder) : place->storage == STORAGE_NODE;
    if (is_on_node > 0 && has_claims) {
        int shared = rsinst_open_claims(place);
        if (shared < 0)
            return shared;
        int own = open_claims_on_node(process);
        rsinst_copy_claims(shared, 0, own);
        SYSTEM(close, own);
        SYSTEM(close, shared);
    }
    return is_on_node;
}

/* Whether the path or a folder above it is on a network file system, and has changed within so many seconds. */
static bool has_remote_part(char *path, int64_t seconds)
{
    int64_t now = rsinst_nanoseconds(CLOCK_REALTIME) / 1000000000;
    bool has_one = false;
    for (char *end = path + rsinst_length(path); end > path && !has_one; end--) {
        char cut = *end;
        if (cut && cut != '/')
            continue;
        struct stat facts = {0};
        *end = '\0';
        has_one = SYSTEM(newfstatat, AT_FDCWD, path, &facts, 0) == 0 && now - facts.st_ctime <= seconds &&
                  rsinst_is_remote(path);
        *end = cut;
    }
    return has_one;
}

/* An errand. When nodes make one folder at once, some see it half made. On GlusterFS it then seems absent for some
 * milliseconds, or to be root's for a second. */
static long prepare_folder(struct process *process, void *has_claims)
{
    enum { PAUSE = 20000000, TRIES_IF_ABSENT = 10, TRIES_IF_FORBIDDEN = 70, NEW_FOR_SECONDS = 5 };
    char *folder = process->place.run_folder;
    for (unsigned tries = 1;; tries++) {
        long result = try_to_prepare(process, *(bool *)has_claims);
        bool may_appear = says_absent(result) && tries < TRIES_IF_ABSENT;
        bool may_open = result == -EACCES && tries < TRIES_IF_FORBIDDEN;
        if (!(may_appear || may_open) || !has_remote_part(folder, may_open ? NEW_FOR_SECONDS : INT64_MAX))
            return result;
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE});
    }
}

/* The first process of a run on a node makes the calls in the run's folder that the others then need not. */
static long found_roster(struct process *process, struct roster *roster, bool has_claims)
{
    long result = rsinst_run_errand(process, prepare_folder, &has_claims, process->membership.folder);
    roster->lacks_folder = result == -ETIMEDOUT;
    if (result < 0 && !roster->lacks_folder)
        return result;
    roster->is_on_node = result != 0;
    if (roster->is_on_node && has_claims) {
        int claims = open_claims_on_node(process);
        long length = SYSTEM(lseek, claims, 0, SEEK_END);
        roster->delivery.claims_length = length > 0 ? (uint64_t)length : 0;
        SYSTEM(close, claims);
    }
    roster->is_ready = true;
    return 0;
}

static long enter_run(struct process *process, bool has_claims)
{
    struct place *place = &process->place;
    struct roster *roster = rsinst_roster_enter(process);
    long result = 0;
    if (roster && !roster->is_ready)
        result = found_roster(process, roster, has_claims);
    else if (!roster || (!roster->is_on_node && process->generation == 1))
        result = make_folder(process);
    place->is_on_node =
        roster && (place->storage == STORAGE_AUTO ? roster->is_on_node : place->storage == STORAGE_NODE);
    return result;
}

/* `experiment` is the start of the place's `run_folder`. */
static void name_run(struct text experiment, uint64_t key)
{
    APPEND(&experiment, "/run-");
    rsinst_append_number(&experiment, key, 16);
}

/* The keys of the runs that the process and its ancestors would have begun. */
struct family {
    struct text experiment;
    uint64_t keys[COUNT_OF(((struct lineage *)0)->members)];
    unsigned count;
};

/* An errand. Returns the index of the first whose folder exists, or -ENOENT. */
static long find_folder(struct process *process, void *argument)
{
    const struct family *family = argument;
    for (unsigned i = 0; i < family->count; i++) {
        name_run(family->experiment, family->keys[i]);
        if (rsinst_exists(AT_FDCWD, process->place.run_folder))
            return i;
    }
    return -ENOENT;
}

/* Without a launcher, a run is named after its first process, so that descendants can find it. */
static long join_family(struct process *process, struct text experiment, const struct lineage *lineage)
{
    struct place *place = &process->place;
    char machine[200];
    struct text text = TEXT_IN(machine);
    rsinst_append_machine(&text);
    rsinst_append_host(&text);
    uint64_t base = rsinst_hash_text(HASH_START, machine);
    struct family family = {.experiment = experiment};
    /* The node knows the runs that are going on, and asking it is cheaper. */
    bool may_know = rsinst_may_have_rosters(place->node_parent, 0);
    long found = -ENOENT;
    for (; found < 0 && family.count < lineage->count; family.count++) {
        family.keys[family.count] = rsinst_hash(base, &lineage->members[family.count], sizeof(struct identity));
        name_run(experiment, family.keys[family.count]);
        found = may_know && rsinst_roster_exists(place) ? family.count : found;
    }
    found = found < 0 ? rsinst_run_errand(process, find_folder, &family, -1) : found;
    place->is_child = found >= 0;
    name_run(experiment, family.keys[place->is_child ? found : 0]);
    return enter_run(process, place->is_child);
}

static uint64_t mark_of(struct identity identity)
{
    return rsinst_hash(HASH_START, &identity, sizeof identity) | 1;
}

static uint64_t mark_of_rank(int file, uint64_t rank)
{
    struct claim claims[64] = {0};
    for (long size; (size = SYSTEM(read, file, claims, sizeof claims)) > 0;)
        for (size_t i = 0; i < (size_t)size / sizeof *claims; i++)
            if (claims[i].rank == rank)
                return claims[i].mark;
    return 0;
}

/* Marks the rank as this process's. Returns -EEXIST if it is taken, unless by an ancestor or by this process before
 * exec. */
static long claim_rank(struct process *process, const struct lineage *lineage)
{
    struct place *place = &process->place;
    const struct roster *roster = process->membership.roster;
    int file = roster && roster->is_on_node ? open_claims_on_node(process) : rsinst_open_claims(place);
    if (file < 0)
        return file;
    struct claim own = {(uint64_t)place->rank, mark_of(lineage->members[0])};
    uint64_t mark = mark_of_rank(file, own.rank);
    long result = mark ? -EEXIST : rsinst_write_at(file, &own, sizeof own, (uint64_t)SYSTEM(lseek, file, 0, SEEK_END));
    SYSTEM(close, file);
    for (unsigned i = 0; i < lineage->count; i++)
        place->is_child |= mark == mark_of(lineage->members[i]);
    return place->is_child ? 0 : result;
}

/* A launch may run the program several times, and some launchers give no job id: the run is the first with this key
 * that lacks this rank. */
static long join_launch(struct process *process, struct text experiment, const struct lineage *lineage, uint64_t key)
{
    for (;; key++) {
        name_run(experiment, key);
        long result = enter_run(process, true);
        result = result ? result : claim_rank(process, lineage);
        if (result != -EEXIST)
            return result;
        rsinst_roster_leave(process);
    }
}

bool rsinst_place_choose(struct process *process)
{
    /* Whoever starts a set-uid program chooses its environment and directory. */
    if (getauxval(AT_SECURE)) {
        WARN("a set-uid or set-gid program is not measured");
        return false;
    }
    struct place *place = &process->place;
    struct text experiment = TEXT_IN(place->run_folder), parent = TEXT_IN(place->node_parent);
    append_experiment(&experiment);
    APPEND(&parent, rsinst_node_parent());
    place->storage = (enum storage_setting)rsinst_choice(SETTING_STORAGE);
    long result = -ENAMETOOLONG;
    if (experiment.length + 32 + sizeof place->image_name <= experiment.capacity) {
        struct lineage lineage;
        rsinst_read_lineage(&lineage);
        place->is_child_of_shell = lineage.is_parent_a_shell;
        struct launch launch = rsinst_find_launch(&lineage);
        place->rank = launch.rank;
        place->size = launch.size;
        if (launch.rank < 0 || (launch.size == 1 && !launch.is_spawned))
            result = join_family(process, experiment, &lineage);
        else
            result = join_launch(process, experiment, &lineage, launch.key);
    }
    if (result != 0) {
        /* All ranks of a node fail alike, and leave no roster by which to agree. */
        process->has_warned |= rsinst_local_rank() > 0;
        place->run_folder[experiment.length] = '\0';
        WARN("cannot write to ", place->run_folder, ": ", rsinst_error_text(result),
             "; this run is not measured (RSINST_OUT chooses another folder)");
    }
    return result == 0;
}

bool rsinst_place_return(struct process *process)
{
    long result = enter_run(process, true);
    if (result != 0)
        WARN("cannot write to ", process->place.run_folder, ": ", rsinst_error_text(result),
             "; this child process is not measured");
    return result == 0;
}

/* Reads the kernel's figures for the host at the start and at the end of a process (spec/profile-format.md). */
#include "core/host.h"

#include "rsinst_records.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

/* In hundredths of a second. */
struct uptime {
    uint64_t elapsed;
    uint64_t idle; /* of all processors */
};

struct host_record {
    struct record_head head;
    struct uptime start;
    struct uptime end;
    uint64_t queued; /* nanoseconds */
    uint32_t queued_threads;
    uint32_t online;
    uint32_t allocated;
    uint32_t threads_per_core;
};

_Static_assert(sizeof(struct host_record) == 64, "host");

static uint64_t hundredths(const char *text)
{
    uint64_t seconds = rsinst_parse_number(&text, 10);
    text += *text == '.';
    return seconds * 100 + rsinst_parse_number(&text, 10);
}

static struct uptime read_uptime(void)
{
    char text[64];
    if (!rsinst_read_file("/proc/uptime", text, sizeof text))
        return (struct uptime){0};
    return (struct uptime){hundredths(text), hundredths(rsinst_field(text, 1))};
}

/* How many processors a file with a list such as `0-3,8` names; 0 if that is unknown. */
static uint32_t count_listed(const char *path)
{
    char list[200];
    size_t length = rsinst_read_file(path, list, sizeof list);
    uint64_t count = 0;
    for (const char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        struct number_range range = rsinst_parse_range(&at);
        count += range.last - range.first + 1;
    }
    return length < sizeof list - 1 ? (uint32_t)count : 0;
}

/* A job with GPUs gets the processors that go with them, whether it needs those or not. */
static uint32_t allocated_processors(void)
{
    const char *count = rsinst_variable("SLURM_CPUS_ON_NODE");
    count = count ? count : rsinst_variable("PBS_NUM_PPN");
    bool has_gpus = rsinst_variable("SLURM_GPUS_ON_NODE") || rsinst_variable("CUDA_VISIBLE_DEVICES") ||
                    rsinst_variable("ROCR_VISIBLE_DEVICES");
    return count && !has_gpus ? (uint32_t)rsinst_parse_number(&count, 10) : 0;
}

void rsinst_host_begin(struct process *process)
{
    uint32_t id;
    /* Most forked children are gone at once. */
    struct host_record *host = process->parents_header ? NULL : rsinst_process_record(sizeof *host, &id);
    process->host = host;
    if (host) {
        host->start = read_uptime();
        host->allocated = allocated_processors();
        rsinst_publish(&host->head, TYPE_HOST);
    }
}

/* The second number is the time for which the thread could have run, but had no processor. */
static void add_thread(int folder, const char *name, void *context)
{
    struct host_record *host = context;
    char path[64], figures[80];
    struct text text = TEXT_IN(path);
    APPEND(&text, "/proc/self/task/", name, "/schedstat");
    (void)folder;
    if (*name != '.' && rsinst_read_file(path, figures, sizeof figures)) {
        const char *queued = rsinst_field(figures, 1);
        host->queued += rsinst_parse_number(&queued, 10);
        host->queued_threads++;
    }
}

void rsinst_host_end(struct process *process)
{
    const double brief = 0.05;
    struct host_record *host = process->host;
    if (!host || rsinst_seconds(rsinst_now() - process->header->start_tick) < brief)
        return;
    host->online = count_listed("/sys/devices/system/cpu/online");
    host->threads_per_core = count_listed("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list");
    host->queued = host->queued_threads = 0;
    int threads = rsinst_open(AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
    rsinst_each_entry(threads, add_thread, host);
    SYSTEM(close, threads);
    host->end = read_uptime();
}

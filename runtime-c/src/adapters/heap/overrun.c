/* Records overruns, and has them named on standard error. */
#include <signal.h>

#include "heap.h"
#include "rsinst_process.h"
#include "rsinst_text.h"

/* Overruns between the same two call paths share a record. */
enum { MOST_RECORDS = 256 };

static struct {
    struct overrun_record *records[MOST_RECORDS];
    size_t count;
    size_t told;
    uint32_t generation;
} overruns;

static struct overrun_record *record_for(uint32_t node_id, uint32_t allocation_id, uint16_t flags)
{
    if (overruns.generation != rsinst_generation()) {
        overruns.generation = rsinst_generation();
        overruns.count = overruns.told = 0;
    }
    for (size_t i = 0; i < overruns.count; i++) {
        struct overrun_record *record = overruns.records[i];
        if (record->node_id == node_id && record->allocation_id == allocation_id && record->head.flags == flags)
            return record;
    }
    uint32_t id;
    struct overrun_record *record = rsinst_process_record(sizeof *record, &id);
    if (!record)
        return NULL;
    record->head.flags = flags;
    record->node_id = node_id;
    record->allocation_id = allocation_id;
    overruns.records[overruns.count < MOST_RECORDS ? overruns.count++ : MOST_RECORDS - 1] = record;
    return record;
}

void rsinst_record_overrun(const struct guarded *block, const struct rsinst_node *node, size_t offset, uint16_t flags)
{
    if (!rsinst_heap_record())
        return;
    struct guard guard = rsinst_guard_and_lock();
    uint32_t allocation_id = block->generation == rsinst_generation() ? block->node_id : 0;
    struct overrun_record *record = record_for(node ? node->id : 0, allocation_id, flags);
    if (record && record->count++ == 0) {
        record->size = block->size;
        record->offset = offset;
        rsinst_publish(&record->head, (enum record_type)TYPE_OVERRUN);
    }
    rsinst_unguard(guard);
}

/* Only rsinst itself can turn addresses into functions and lines. */
static int become_reporter(void)
{
    const char *reporter = rsinst_setting(SETTING_REPORTER);
    const char *words[] = {reporter, "report", "--overruns", rsinst_image_name(), NULL};
    const char *variables[] = {NULL};
    if (reporter && SYSTEM(fchdir, rsinst_open_image_folder()) == 0 &&
        SYSTEM(dup3, STDERR_FILENO, STDOUT_FILENO, 0) >= 0)
        SYSTEM(execve, reporter, words, variables);
    return 1;
}

/* After exec, a process signals its end to its parent, which therefore must not be the program. */
static int wait_for_reporter(void)
{
    const uint64_t default_action[4] = {0};
    SYSTEM(rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));
    return !rsinst_run_unseen(become_reporter);
}

void rsinst_tell_overruns(void)
{
    if (!rsinst_heap_has_record() || overruns.generation != rsinst_generation())
        return;
    /* Other threads that fault meanwhile wait here, and so do not end the process before it has been told. */
    struct guard guard = rsinst_guard_and_lock();
    if (overruns.told == 0 && overruns.count > 0 && !rsinst_run_unseen(wait_for_reporter))
        WARN("a heap block was overrun; `rsinst report ", rsinst_run_folder(), "` names the places");
    overruns.told = overruns.count;
    rsinst_unguard(guard);
}

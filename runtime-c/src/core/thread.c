/* The start and end of a measured thread, and the room for its records. */
#include "rsinst_thread.h"

#include "core/counter/boundary.h"
#include "core/image.h"
#include "core/thread_table.h"
#include "core/trace/stream.h"
#include "rsinst_call_tree.h"

/* Blocks start small, because a program may have thousands of short-lived threads. */
enum { FIRST_SLOTS = 16, SPARSE_SLOTS = 2048, FIRST_BLOCK = 512, LARGEST_BLOCK = 32 * 1024 };

__thread struct thread *rsinst_own_thread;

/* A key's destructor goes with its copy at dlclose. So several copies have one, but not all: a process has only 1,024.
 */
static struct end_key *end_key;
static struct loan *end_loan;

static void end_thread(void *value)
{
    struct thread *thread = value;
    if (rsinst_phase() != PHASE_MEASURING || thread->generation != rsinst_process->generation)
        return;
    rsinst_settle_if_released(thread);
    uint64_t now = rsinst_now();
    rsinst_close_below(thread, &thread->root, now);
    thread->worker_node = NULL;
    /* The destructors of the program's keys may come later, and are part of the thread's life. */
    if (!thread->record->end_tick) {
        struct guard guard = rsinst_guard_and_lock();
        if (end_key && end_key->is_taken)
            pthread_setspecific(end_key->key, thread);
        rsinst_unguard(guard);
    }
    thread->record->end_tick = now;
    rsinst_counters_end_thread(thread);
}

void rsinst_threads_attach(void)
{
    struct end_key *keys = rsinst_process->end_keys;
    for (struct end_key *free = keys; !end_key && free < keys + COUNT_OF(rsinst_process->end_keys); free++) {
        if (free->is_taken)
            continue;
        void *end = rsinst_lend(&free->relay, (void *)end_thread, &end_loan);
        free->is_taken = pthread_key_create(&free->key, end ? (void (*)(void *))end : end_thread) == 0;
        end_key = free->is_taken ? free : NULL;
    }
}

struct end_key *rsinst_end_key(void)
{
    return end_key;
}

void rsinst_await_ending_threads(void)
{
    rsinst_end_loan(end_loan, NULL);
}

void rsinst_threads_detach(void)
{
    if (end_key && end_key->is_taken) {
        pthread_key_delete(end_key->key);
        end_key->is_taken = false;
    }
    /* At exit, the copy's code may still run. */
    static struct end_key none;
    end_key = &none;
}

/* glibc allocates a thread's room for each further 32 keys at their first use. That must not happen under our lock,
 * since a thread may hold malloc's while its sample waits for ours. */
enum { KEYS_IN_BLOCK = 32 };

static unsigned make_room_for(pthread_key_t key)
{
    void *value = pthread_getspecific(key);
    pthread_setspecific(key, &value);
    pthread_setspecific(key, value);
    return key / KEYS_IN_BLOCK;
}

void rsinst_make_room_for_keys(void)
{
    make_room_for(rsinst_process->thread_key);
    if (end_key && end_key->is_taken)
        make_room_for(end_key->key);
}

static void watch_end_of(struct thread *thread, unsigned block_with_room)
{
    const struct end_key *keys = rsinst_process->end_keys;
    for (const struct end_key *key = keys; key < keys + COUNT_OF(rsinst_process->end_keys); key++) {
        unsigned block = key->key / KEYS_IN_BLOCK;
        bool has_room = block == 0 || block == block_with_room || block == rsinst_process->thread_key / KEYS_IN_BLOCK;
        if (key->is_taken && has_room)
            pthread_setspecific(key->key, thread);
    }
}

static struct index *new_index(size_t slots)
{
    struct index *index = rsinst_allocate(sizeof *index + slots * sizeof(struct link *));
    if (index)
        index->mask = slots - 1;
    return index;
}

static void place(struct index *index, struct link *link)
{
    size_t slot = rsinst_first_slot(link->key, link->parent);
    while (index->slots[slot & index->mask])
        slot++;
    index->slots[slot & index->mask] = link;
    index->count++;
}

void rsinst_index_add(struct thread *thread, struct link *link)
{
    place(thread->index, link);
}

static bool grow_index(struct thread *thread)
{
    const struct index *old = thread->index;
    struct index *index = new_index(2 * (old->mask + 1));
    if (!index)
        return false;
    for (size_t slot = 0; slot <= old->mask; slot++)
        if (old->slots[slot])
            place(index, old->slots[slot]);
    thread->index = index;
    return true;
}

/* A collision costs a mispredicted branch at every visit, so an index is kept sparse while that takes little memory. */
static bool is_crowded(const struct index *index)
{
    return index->count > (index->mask < SPARSE_SLOTS ? index->mask / 4 : index->mask * 2 / 3);
}

void *rsinst_thread_record(struct thread *thread, size_t size, uint32_t *id)
{
    if (is_crowded(thread->index) && !grow_index(thread))
        return NULL;
    if (!rsinst_has_room(&thread->records, size)) {
        if (!rsinst_image_block(&thread->records, thread->id, thread->block_size))
            return NULL;
        if (thread->block_size < LARGEST_BLOCK)
            thread->block_size *= 2;
    }
    return rsinst_take_record(&thread->records, size, id);
}

static struct thread *new_thread(struct process *process)
{
    uint32_t id;
    struct thread_record *record = rsinst_process_record(sizeof *record, &id);
    if (!record)
        return NULL;
    record->index = process->threads++;
    record->omp_thread = -1;
    record->start_tick = rsinst_now();
    record->kernel_id = (uint32_t)SYSTEM(gettid);
    rsinst_publish(&record->head, TYPE_THREAD);
    rsinst_describe_thread(id);

    struct thread *thread = rsinst_allocate_unforked(sizeof *thread);
    if (!thread || !(thread->index = new_index(FIRST_SLOTS)))
        return NULL;
    thread->current = &thread->root;
    thread->long_visit = process->limits.long_visit;
    thread->record = record;
    thread->random = record->start_tick | 1;
    thread->block_size = FIRST_BLOCK;
    thread->id = id;
    thread->generation = process->generation;
    rsinst_trace_begin_thread(thread);
    rsinst_counters_begin_thread(thread);
    thread->is_watched = thread->stream || thread->counters;
    pthread_setspecific(process->thread_key, thread);
    rsinst_thread_table_add(process, thread);
    if (process->forked_in && (int)record->kernel_id == process->pid) {
        rsinst_reopen_path(thread, process->forked_in);
        process->forked_in = NULL;
    }
    return thread;
}

struct rsinst_ledger *rsinst_open_ledger(void)
{
    const struct thread *owner = rsinst_thread();
    struct index *index = owner ? new_index(FIRST_SLOTS) : NULL;
    struct rsinst_ledger *ledger = index ? rsinst_allocate(sizeof *ledger) : NULL;
    if (ledger)
        ledger->thread =
            (struct thread){.index = index, .record = owner->record, .block_size = FIRST_BLOCK, .id = owner->id};
    return ledger;
}

struct rsinst_node *rsinst_ledger_visit(struct rsinst_ledger *ledger, struct rsinst_node *parent, rsinst_site *site)
{
    struct region *region = rsinst_region_at(site);
    if (!region || region->is_excluded)
        return NULL;
    /* Of the parent, which belongs to a running thread, this changes only the hint at its last child. */
    ledger->thread.current = parent ? parent : &ledger->thread.root;
    struct rsinst_node *node = rsinst_child(&ledger->thread, region, NODE_PLAIN);
    if (node)
        node->visits++;
    return node;
}

struct thread *rsinst_thread_by_key(void)
{
    struct process *process = rsinst_process;
    if (!process || process->phase != PHASE_MEASURING)
        return NULL;
    struct thread *thread = pthread_getspecific(process->thread_key);
    if (!thread)
        return rsinst_thread_table_find(process);
    return thread->generation == process->generation ? thread : NULL;
}

struct thread *rsinst_known_thread(void)
{
    return rsinst_self || rsinst_phase() != PHASE_MEASURING ? rsinst_self : rsinst_thread_by_key();
}

struct thread *rsinst_thread_start(void)
{
    if (!rsinst_may_add() || !rsinst_measuring())
        return NULL;
    int saved = errno;
    struct guard outer = rsinst_guard();
    struct thread *thread = rsinst_known_thread();
    if (!end_key) {
        struct guard guard = rsinst_guard_and_lock();
        rsinst_threads_attach();
        rsinst_unguard(guard);
    }
    make_room_for(rsinst_process->thread_key);
    unsigned block = end_key && end_key->is_taken ? make_room_for(end_key->key) : 0;
    struct guard guard = rsinst_guard_and_lock();
    thread = thread ? thread : new_thread(rsinst_process);
    if (thread)
        watch_end_of(thread, block);
    rsinst_own_thread = thread;
    rsinst_unguard(guard);
    rsinst_unguard(outer);
    errno = saved;
    return thread;
}

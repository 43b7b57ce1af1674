/* A thread's memory is never freed, so readers need no lock. */
#include "core/thread_table.h"

static struct thread **list_of(struct process *process, pthread_t handle)
{
    return &process->thread_table[rsinst_first_slot(rsinst_at(handle), NULL) % THREAD_LISTS];
}

void rsinst_thread_table_add(struct process *process, struct thread *thread)
{
    thread->handle = pthread_self();
    struct thread **link = list_of(process, thread->handle);
    for (struct thread *other; (other = *link);) {
        uintptr_t handle = __atomic_load_n(&other->handle, __ATOMIC_RELAXED);
        if (handle && handle != thread->handle)
            link = &other->next_in_table;
        else
            __atomic_store_n(link, other->next_in_table, __ATOMIC_RELEASE);
    }
    __atomic_store_n(link, thread, __ATOMIC_RELEASE);
}

struct thread *rsinst_thread_table_find(struct process *process)
{
    pthread_t handle = pthread_self();
    struct thread *thread = __atomic_load_n(list_of(process, handle), __ATOMIC_ACQUIRE);
    while (thread && __atomic_load_n(&thread->handle, __ATOMIC_RELAXED) != handle)
        thread = __atomic_load_n(&thread->next_in_table, __ATOMIC_ACQUIRE);
    if (!thread || (thread->generation == process->generation && thread->record->kernel_id == SYSTEM(gettid)))
        return thread;
    /* The C library has given the handle of a thread that is gone to this one. */
    __atomic_store_n(&thread->handle, 0, __ATOMIC_RELAXED);
    return NULL;
}

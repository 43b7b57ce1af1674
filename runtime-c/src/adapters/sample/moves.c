/* Follows a thread from processor to processor. */
#include "adapters/sample/sampler.h"
#include "rsinst_thread.h"

void rsinst_book_move(const struct sampler *sampler, struct thread *thread, int64_t used, int64_t displaced)
{
    unsigned processor = 0, node = 0;
    if (SYSTEM(getcpu, &processor, &node, NULL) < 0)
        return;
    struct thread_record *record = thread->record;
    if (record->processor && record->processor != processor + 1) {
        record->moves++;
        record->displaced += displaced > 0 ? (uint64_t)displaced : 0;
    }
    record->processor = processor + 1;

    /* Memory lies where it was first touched, and the initial thread usually does that. */
    unsigned home = __atomic_load_n(&rsinst_sampling->home_node, __ATOMIC_RELAXED);
    if (!home && sampler->is_main)
        __atomic_store_n(&rsinst_sampling->home_node, node + 1, __ATOMIC_RELAXED);
    else if (home && home != node + 1 && used > 0)
        record->away += (uint64_t)used;
}

/* Drives the core and the OpenMP adapter through their entry points, from several threads, for the sanitizers. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "adapters/omp/entries.h"
#include "rsinst_call_tree.h"
#include "rsinst_text.h"
#include "user_test.h"

enum { THREADS = 4, ROUNDS = 300, HOT_VISITS = 1000 };

#define FUNCTION(name) RSINST_RECORD("function", "function", name, "")
static rsinst_site outer = FUNCTION("outer"), leaf = FUNCTION("leaf"), hot = FUNCTION("hot");
static rsinst_site parallel = RSINST_RECORD("omp", "parallel", "omp%20parallel", "");
static rsinst_site barrier = RSINST_RECORD("omp", "implicit%20barrier", "omp%20implicit%20barrier", "");
static rsinst_site task = RSINST_RECORD("omp", "task", "omp%20task", "");
static rsinst_site bytes = RSINST_RECORD("metric", "uint64", "bytes_sent", "bytes");

/* A team of plain threads stands in for an OpenMP library, which ThreadSanitizer cannot see into. */
static __thread int thread_number;
static pthread_barrier_t fence;
static struct team *team;

int omp_get_thread_num(void)
{
    return thread_number;
}

int omp_get_num_threads(void)
{
    return THREADS;
}

static void visit(rsinst_site *site)
{
    struct rsinst_node *node = link_with_rsinst_enter(site);
    if (node)
        link_with_rsinst_exit(node);
}

static void test_text(void)
{
    char buffer[8];
    struct text text = TEXT_IN(buffer);
    rsinst_append_number(&text, 255, 16);
    APPEND(&text, "-", "0123456");
    assert(rsinst_equal(buffer, "ff-0123") && text.cut);
    const char *digits = "12fg";
    uint64_t number = rsinst_parse_number(&digits, 16);
    assert(number == 0x12f && *digits == 'g');
    assert(rsinst_equal(rsinst_field("a  b c", 1), "b c") && rsinst_equal(rsinst_after_last("a/b/c", '/'), "c"));
}

static void test_exit_closes_what_was_left_open(void)
{
    struct rsinst_node *node = link_with_rsinst_enter(&outer), *abandoned = link_with_rsinst_enter(&leaf);
    link_with_rsinst_exit(node);
    assert(!rsinst_current() && abandoned->entered == NODE_CLOSED && abandoned->timed == 1);
    link_with_rsinst_exit(abandoned);
    assert(!rsinst_current() && abandoned->timed == 1);
}

/* One MPI_Wait may complete a message and then a file operation. */
static void test_an_mpi_call_keeps_its_metrics_apart(void)
{
    static rsinst_site wait = RSINST_RECORD("mpi", "point2point", "MPI_Wait", "");
    static rsinst_site received = RSINST_RECORD("metric", "uint64", "bytes_received", "bytes");
    static rsinst_site from_file = RSINST_RECORD("metric", "uint64", "io_bytes_read", "bytes");
    struct rsinst_node *call = NULL;
    for (uint64_t round = 1; round <= 3; round++) {
        call = rsinst_enter_mpi(&wait);
        rsinst_add_bytes_in(call, &received, round, true);
        rsinst_add_bytes_in(call, &received, 10 * round, true);
        rsinst_add_bytes_out(call, &bytes, 100, true);
        rsinst_add_bytes_in(call, &from_file, 1000, false);
        link_with_rsinst_exit(call);
    }
    const struct value_record *in = RECORD_WITH(rsinst_find(rsinst_self, received, call), struct value_record);
    assert(in->count == 6 && in->sum.as_uint64 == 66 && in->min.as_uint64 == 1 && in->max.as_uint64 == 30);
    const struct value_record *out = RECORD_WITH(rsinst_find(rsinst_self, bytes, call), struct value_record);
    const struct value_record *read = RECORD_WITH(rsinst_find(rsinst_self, from_file, call), struct value_record);
    assert(out->sum.as_uint64 == 300 && read->sum.as_uint64 == 3000);
}

static void work_in_team(int round)
{
    link_with_rsinst_begin(team);
    struct rsinst_node *node = link_with_rsinst_enter(&outer);
    void *token = link_with_rsinst_task(&task);
    assert(node->entered == NODE_CLOSED && rsinst_current()->link.parent == node->link.parent);
    visit(&leaf);
    link_with_rsinst_task_end(token);
    assert(rsinst_current() == node);

    char name[24];
    struct text text = TEXT_IN(name);
    rsinst_append_number(&text, (uint64_t)round, 10);
    rsinst_site named = rsinst_define("user", "user", name, name, "a file.c", 1);
    visit(&named);
    for (int i = 0; i < HOT_VISITS; i++)
        visit(&hot);
    rsinst_add_uint64(node, &bytes, 8);
    static rsinst_site send = RSINST_RECORD("mpi", "point2point", "MPI_Send", "");
    struct rsinst_node *call = rsinst_enter_mpi(&send);
    rsinst_add_message(call, round, 8);
    link_with_rsinst_exit(call);
    link_with_rsinst_exit(node);
    link_with_rsinst_arrive(team);
}

static void *member(void *number)
{
    thread_number = *(int *)number;
    for (int round = 0; round < ROUNDS; round++) {
        if (thread_number == 0)
            team = link_with_rsinst_fork(&parallel, &barrier, NULL);
        pthread_barrier_wait(&fence);
        work_in_team(round);
        pthread_barrier_wait(&fence);
        if (thread_number == 0)
            link_with_rsinst_join(team);
    }
    return NULL;
}

static void test_team(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&fence, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, member, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void test_child_starts_from_its_parents_path(void)
{
    struct rsinst_node *node = link_with_rsinst_enter(&outer);
    uint64_t visits = node->visits;
    pid_t child = fork();
    if (child == 0) {
        const struct rsinst_node *own = link_with_rsinst_enter(&parallel)->link.parent;
        assert(own != node && own->visits == 0 && own->link.key == node->link.key);
        link_with_rsinst_exit(node);
        exit(rsinst_current() != NULL);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert(status == 0 && node->visits == visits && node->entered != NODE_CLOSED);
    link_with_rsinst_exit(node);
}

int main(void)
{
    test_text();
    test_exit_closes_what_was_left_open();
    test_child_starts_from_its_parents_path();
    test_an_mpi_call_keeps_its_metrics_apart();
    test_team();
    test_filter_and_annotations();
    return 0;
}

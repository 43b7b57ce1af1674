/* Drives the filter and the annotations, from several threads, for the sanitizers. */
#include "user_test.h"

#include <assert.h>

#include "core/filter/rules.h"
#include "rsinst_call_tree.h"
#include "user/rsinst_entries.h"

enum { THREADS = 4, STEPS = 200, LONG_NAME = 5000 };

static bool is_excluded(const char *short_name, const char *name, const char *file)
{
    return *rsinst_define("function", "function", short_name, name, file, 1) == GATE_CLOSED;
}

static void test_the_loaded_filter(void)
{
    assert(rsinst_process->filter);
    assert(is_excluded("tiny_sum", NULL, "/a.c") && !is_excluded("tiny_but_wanted", NULL, "/a.c"));
    assert(is_excluded("pack", NULL, "/src/vendor/zip.c") && !is_excluded("pack", NULL, "/src/zip.c"));
    assert(is_excluded("at", "grid::at(int) const", "/a.cpp") && !is_excluded("at", "list::at(int) const", "/a.cpp"));
    assert(is_excluded("size", "grid::size()", "/a.cpp") && is_excluded("area", "mesh::area", "/a.f90"));
}

/* A file that is cut short anywhere gives rules that can be applied, or a fault. */
static void test_damaged_filter(const char *whole)
{
    static const char record[] = RSINST_RECORD("function", "function", "at", "grid%3CT%3E::at%28int%29%20const");
    struct guard guard = rsinst_guard_and_lock();
    for (size_t length = 0; length <= rsinst_length(whole); length++) {
        char text[256] = {0};
        rsinst_copy(text, whole, length);
        struct filter filter = {.path = "cut.filter"};
        struct fault fault = rsinst_filter_parse(&filter, text);
        bool excludes = !fault.cause && rsinst_filter_excludes(&filter, record);
        assert(excludes || whole[length]);
    }
    rsinst_unguard(guard);
}

static void *annotate(void *unused)
{
    static void *handle;
    for (int step = 0; step < STEPS; step++) {
        link_with_rsinst_user_begin(&handle, "step", RSINST_PHASE_, RSINST_HERE_);
        RSINST_BEGIN_("noise", 0);
        {
            RSINST_SCOPE_("kept", RSINST_LOOP_);
            link_with_rsinst_user_parameter_int64("parity", step % 2);
            link_with_rsinst_user_add_double(RSINST_EVENT_("residual"), 0.5);
        }
        RSINST_END_("noise");
        RSINST_BEGIN_("left open", RSINST_DYNAMIC_);
        link_with_rsinst_user_metadata("solver", "cg");
        link_with_rsinst_user_end(&handle, RSINST_HERE_);
        RSINST_END_("never begun");
        assert(!rsinst_current());
    }
    return unused;
}

static void test_threads_annotate_at_once(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, annotate, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void test_odd_names(void)
{
    static char long_name[LONG_NAME];
    for (size_t i = 0; i + 1 < sizeof long_name; i++)
        long_name[i] = (char)(1 + i % 255);
    const char *names[] = {long_name, "", NULL, "%", "a|b;"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        link_with_rsinst_user_begin_named(names[i], 0, names[i], 1);
        assert(rsinst_current());
        link_with_rsinst_user_parameter_text(names[i], names[i]);
        link_with_rsinst_user_add_int64(link_with_rsinst_user_metric(names[i], names[i], 0, 1), -1);
        link_with_rsinst_user_end_named(names[i], names[i], 2);
        assert(!rsinst_current());
        link_with_rsinst_user_end_named(names[i], names[i], 3);
    }
}

static void test_pause(void)
{
    link_with_rsinst_user_pause(RSINST_HERE_);
    const struct rsinst_node *pause = rsinst_current();
    RSINST_BEGIN_("unseen", 0);
    assert(!link_with_rsinst_user_is_recording() && rsinst_current() == pause);
    link_with_rsinst_user_resume();
    RSINST_END_("unseen");
    assert(link_with_rsinst_user_is_recording() && !rsinst_current());
}

void test_filter_and_annotations(void)
{
    test_the_loaded_filter();
    test_damaged_filter(
        "\xef\xbb\xbfSCOREP_REGION_NAMES_BEGIN\r\n EXCLUDE [[:alpha:]-z]\\ x _ZNK4gridIiE2atEi *::at(* # why\r\n"
        "SCOREP_REGION_NAMES_END\r\n");
    test_damaged_filter("BEGIN_EXCLUDE_LIST\n\"void f(int *) C\"\n\"#::at(#\"\nEND_EXCLUDE_LIST\n");
    test_threads_annotate_at_once();
    test_odd_names();
    test_pause();
}

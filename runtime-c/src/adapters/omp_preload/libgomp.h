/* Finds the library that a call of one of libgomp's entry points would have reached. */
#ifndef RSINST_OMP_LIBGOMP_H
#define RSINST_OMP_LIBGOMP_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

#define GOMP_LOOPS_WITH_CHUNKS(EACH)                                                                                   \
    EACH(GOMP_parallel_loop_static)                                                                                    \
    EACH(GOMP_parallel_loop_dynamic)                                                                                   \
    EACH(GOMP_parallel_loop_guided)                                                                                    \
    EACH(GOMP_parallel_loop_nonmonotonic_dynamic)                                                                      \
    EACH(GOMP_parallel_loop_nonmonotonic_guided)

#define GOMP_LOOPS_WITHOUT_CHUNKS(EACH)                                                                                \
    EACH(GOMP_parallel_loop_runtime)                                                                                   \
    EACH(GOMP_parallel_loop_nonmonotonic_runtime)                                                                      \
    EACH(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define GOMP_FUNCTIONS(EACH)                                                                                           \
    GOMP_LOOPS_WITH_CHUNKS(EACH)                                                                                       \
    GOMP_LOOPS_WITHOUT_CHUNKS(EACH)                                                                                    \
    EACH(GOMP_parallel)                                                                                                \
    EACH(GOMP_parallel_reductions)                                                                                     \
    EACH(GOMP_parallel_sections)                                                                                       \
    EACH(GOMP_barrier)                                                                                                 \
    EACH(GOMP_barrier_cancel)                                                                                          \
    EACH(GOMP_loop_end)                                                                                                \
    EACH(GOMP_loop_end_cancel)                                                                                         \
    EACH(GOMP_sections_end)                                                                                            \
    EACH(GOMP_sections_end_cancel)                                                                                     \
    EACH(GOMP_critical_start)                                                                                          \
    EACH(GOMP_critical_end)                                                                                            \
    EACH(GOMP_critical_name_start)                                                                                     \
    EACH(GOMP_critical_name_end)                                                                                       \
    EACH(GOMP_ordered_start)                                                                                           \
    EACH(GOMP_ordered_end)                                                                                             \
    EACH(GOMP_task)                                                                                                    \
    EACH(GOMP_taskloop)                                                                                                \
    EACH(GOMP_taskloop_ull)                                                                                            \
    EACH(GOMP_taskwait)                                                                                                \
    EACH(GOMP_taskgroup_end)                                                                                           \
    EACH(omp_get_thread_num)                                                                                           \
    EACH(omp_get_num_threads)

#define GOMP_INDEX(name) INDEX_OF_##name,
enum gomp_function { GOMP_FUNCTIONS(GOMP_INDEX) GOMP_FUNCTION_COUNT };

struct libgomp {
    void *functions[GOMP_FUNCTION_COUNT];
    /* LLVM's library has these entry points too, but reports through OMPT. */
    bool is_measured;
};

/* The library's own definition of a function that is declared here. */
#define REAL(library, name) ((__typeof__(name) *)(library)->functions[INDEX_OF_##name])

/* The library that the code at an address is linked with. Plug-ins may each bring their own. */
const struct libgomp *rsinst_libgomp_of(const void *code);

#pragma GCC visibility pop

#endif

/* Notices that a call has failed although it returns MPI_SUCCESS.
 *
 * A program's error handler can make it so by overwriting the code, and in MPICH 5 any handler does. So the library
 * gets a stand-in for each handler, which notes the error and then calls the handler. */
#include <pthread.h>

#include "state.h"

/* Open MPI passes two further arguments, and other libraries fewer. */
typedef void error_handler(void *object, int *code, ...);

union handler_address {
    void *object;
    error_handler *function;
};

/* The last error that a handler got on one thread. */
struct handled_error {
    atomic_ulong number;
    atomic_int code;
};

static void note_error(int code)
{
    struct handled_error *last =
        rsinst_mpi_find_or_add(&rsinst_mpi_process->last_errors, RSINST_MPI_KEY(pthread_self()), sizeof *last);
    if (last) {
        last->code = code;
        last->number = ++rsinst_mpi_process->handled_errors;
    }
}

/* A handler gets no context of its own, so each needs a stand-in with its own address. */
#define EIGHT_SLOTS(EACH, high)                                                                                        \
    EACH(high##0) EACH(high##1) EACH(high##2) EACH(high##3) EACH(high##4) EACH(high##5) EACH(high##6) EACH(high##7)
#define ALL_SLOTS(EACH) EIGHT_SLOTS(EACH, 00) EIGHT_SLOTS(EACH, 01) EIGHT_SLOTS(EACH, 02) EIGHT_SLOTS(EACH, 03)

enum { SLOTS = 32 };

static void *_Atomic handlers[SLOTS];

__attribute__((noinline)) static void handle_error(void *object, int *code, void *first, void *second, int slot)
{
    note_error(*code);
    (union handler_address){handlers[slot]}.function(object, code, first, second);
}

#define DEFINE_STAND_IN(slot)                                                                                          \
    static void stand_in_##slot(void *object, int *code, void *first, void *second)                                    \
    {                                                                                                                  \
        handle_error(object, code, first, second, slot);                                                               \
    }
ALL_SLOTS(DEFINE_STAND_IN)

#define LIST_STAND_IN(slot) {.function = (error_handler *)stand_in_##slot},
static const union handler_address stand_ins[SLOTS] = {ALL_SLOTS(LIST_STAND_IN)};

int rsinst_mpi_class_of(int result)
{
#ifdef OPEN_MPI
    /* A callback's or a handler's code may be any number, whose class Open MPI refuses with a further error. */
    return result;
#else
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(result, &error_class);
    return error_class;
#endif
}

void *rsinst_mpi_stand_in(void *handler)
{
    for (int slot = 0; handler && slot < SLOTS; slot++) {
        void *occupant = NULL;
        /* A Fortran binding may pass the stand-in on to the C function. */
        if (atomic_compare_exchange_strong(&handlers[slot], &occupant, handler) || occupant == handler ||
            stand_ins[slot].object == handler)
            return stand_ins[slot].object;
    }
    return handler;
}

unsigned long rsinst_mpi_errors_so_far(void)
{
    const struct rsinst_mpi_process *process = rsinst_mpi_process;
    return process ? atomic_load_explicit(&process->handled_errors, memory_order_relaxed) : 0;
}

__attribute__((cold, noinline)) static int own_error_since(unsigned long errors)
{
    const struct handled_error *last =
        rsinst_mpi_find(&rsinst_mpi_process->last_errors, RSINST_MPI_KEY(pthread_self()));
    return last && last->number > errors ? last->code : MPI_SUCCESS;
}

int rsinst_mpi_outcome(int code, unsigned long errors)
{
    return code != MPI_SUCCESS || rsinst_mpi_errors_so_far() == errors ? code : own_error_since(errors);
}

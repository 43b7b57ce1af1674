/* OpenACC, through its profiling interface. */
#ifndef RSINST_OPENACC_H
#define RSINST_OPENACC_H

#include "rsinst_adapter.h"

#pragma GCC visibility push(hidden)

struct acc_prof_info;
struct acc_event_info;
struct acc_api_info;

typedef void acc_callback(struct acc_prof_info *about, const struct acc_event_info *event,
                          const struct acc_api_info *interface);
typedef void acc_registration(int event, acc_callback *callback, int how);

typedef struct gcc_thread *gcc_thread_function(void);

/* GCC's library has had the first two since version 10, and no other has the third. */
extern acc_registration acc_prof_register __attribute__((weak, visibility("default")));
extern acc_registration acc_prof_unregister __attribute__((weak, visibility("default")));
extern gcc_thread_function GOMP_PLUGIN_goacc_thread __attribute__((weak, visibility("default")));

/* Asks the library for its events, unless another copy of the runtime has. `gcc_thread` is null for other libraries. */
void rsinst_openacc_join(acc_registration *add, gcc_thread_function *gcc_thread);

/* Takes that back, before this copy is unloaded. */
void rsinst_openacc_leave(acc_registration *remove);

#pragma GCC visibility pop

#endif

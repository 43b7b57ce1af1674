/* Lets the kernel or the C library call a function of a library that another thread may be unloading. */
#ifndef RSINST_LOAN_H
#define RSINST_LOAN_H

#pragma GCC visibility push(hidden)

/* Whether this copy is in the executable or in a preloaded module, and so out of the reach of dlclose. */
#ifdef RSINST_SHARED
enum { STAYS_LOADED = 0 };
#else
enum { STAYS_LOADED = 1 };
#endif

/* A function of one copy of the runtime, and the threads that are in it. */
struct loan;

/* Code that is never unmapped, and that calls the function of the latest loan. It belongs in shared state. */
struct relay {
    struct loan *loan;
    char *code;
};

/* Returns what to register in place of `function`; or null if the system forbids executable memory. In a copy that
 * stays loaded, that is the function itself. `own` starts as null. The caller holds the lock. */
void *rsinst_lend(struct relay *relay, void *function, struct loan **own);

/* Where a signal's handler returns to on x86-64, once the relay has lent it. */
void *rsinst_relay_restorer(const struct relay *relay);

/* Returns once no thread is in the function, or can get there. Latecomers go to `instead`, unless that is null. The
 * loan may be null. The caller must not hold the lock. */
void rsinst_end_loan(struct loan *own, void *instead);

#pragma GCC visibility pop

#endif

/* Measures MPI in a process that may load one later, or never.
 *
 * The adapter cannot be preloaded there: it needs its MPI, which would then take the place of any other. Nor may
 * anything else define MPI's names, since programs look for them to learn whether there is an MPI, and which. So when a
 * library has been loaded, its references to MPI's functions are pointed at gates (references.c). A gate finds out on
 * its first call where the call would have gone, and leads to the adapter only if that is the adapter's MPI (gate.c).
 */
#ifndef RSINST_MPI_GATE_H
#define RSINST_MPI_GATE_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Generated for each MPI: the adapter's file name, the MPI's files up to a null, and the wrapped symbols in order. */
extern const char rsinst_gate_adapter[];
extern const char *const rsinst_gate_libraries[];
extern const char *const rsinst_gate_symbols[];
extern const size_t rsinst_gate_symbol_count;

/* What to store in a slot that refers to the symbol with this index; null if it is to stay as it is. A lazy slot is one
 * that the loader has not bound yet. The caller holds the loader's lock. */
void *rsinst_gate_for(size_t symbol, void **slot, bool is_lazy);

#pragma GCC visibility pop

#endif

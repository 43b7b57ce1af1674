/* Debian's ARMCI cannot be made a shared library, so this stands in for one: a put fails if its rank is not 0. */
#include <armci.h>

#ifdef LIBRARY
int ARMCI_Put(void *from, void *to, int bytes, int rank) { return rank; }
#else
int main(void) { return ARMCI_Put(0, 0, 24, 0) + ARMCI_Put(0, 0, 100, 7) != 7; }
#endif

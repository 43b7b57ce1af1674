/* Built twice, with names of the same length, so that both libraries have the same layout. */
#include "burn.h"

void NAME(double seconds) { burn(seconds); }

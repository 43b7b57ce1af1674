/* Keeps secrets in command lines out of the profile (spec/secret-cases.txt). Safe in signal handlers. */
#ifndef RSINST_SECRETS_H
#define RSINST_SECRETS_H

#include "rsinst_text.h"

#pragma GCC visibility push(hidden)

/* Appends an argument with `***` for each secret in it. `previous` is the argument before it, or empty. */
void rsinst_append_masked(struct text *shown, const char *previous, const char *word);

/* Equal for equal data of this user, and of no use for guessing the data without the key in the user's cache. If there
 * is no key, it is the time instead. */
uint64_t rsinst_private_digest(const char *data, size_t size);

#pragma GCC visibility pop

#endif

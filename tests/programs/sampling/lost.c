/* Spends half of its time where no stack can be followed: its rules are wrong, and it has no frame pointer. */
#include "burn.h"

APART void misleading(void)
{
    __asm__ volatile(".cfi_remember_state\n.cfi_def_cfa_offset 0x7fff0000");
    burn(0.1);
    __asm__ volatile(".cfi_restore_state");
}

APART void honest(void) { burn(0.1); }

int main(void)
{
    misleading();
    honest();
    return 0;
}

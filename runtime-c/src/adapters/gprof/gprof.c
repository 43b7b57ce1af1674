/* Switches off the profiling that -pg builds into a program: no timer is set, and no gmon.out is written. */

#pragma GCC visibility push(default)

void __monstartup(unsigned long low, unsigned long high);
void _mcleanup(void);

#pragma GCC visibility pop

void __monstartup(unsigned long low, unsigned long high)
{
    (void)low, (void)high;
}

void _mcleanup(void)
{
}

/* What caller.c calls. */
unsigned mixed(unsigned a, unsigned b)
{
    return ((a ^ b) * b + (a >> b) + (b << 3 | a)) ^ (a + b * b) * (a - b);
}

unsigned summed(unsigned a, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        a = a * a + i;
    return a;
}

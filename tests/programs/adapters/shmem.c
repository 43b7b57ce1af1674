/* Each element puts 10 * 32 + 8 + 12 + 16 + 5 bytes, gets 3 * 64 + 16, and adds one long with an atomic. */
#include <shmem.h>
#include <stdio.h>

static long longs[8], copy[8], counter, lock;
static double number;
static long double wide = 1.5;
static int ints[8];

int main(void)
{
    shmem_init();
    int other = (shmem_my_pe() + 1) % shmem_n_pes();
    long values[4] = {1, 2, 3, 4};
    int small[8] = {0};
    for (int round = 0; round < 10; round++)
        shmem_long_put(longs, values, 4, other);
    shmem_double_p(&number, 2.5, other);
    shmem_int_iput(ints, small, 2, 1, 3, other);
    shmem_ctx_put32(SHMEM_CTX_DEFAULT, ints, small, 4, other);
    shmem_putmem(ints, small, 5, other);
    shmem_barrier_all();
    for (int round = 0; round < 3; round++)
        shmem_get64(copy, longs, 8, other);
    long double got = shmem_longdouble_g(&wide, other);
    shmem_long_atomic_fetch_add(&counter, 5, other);
    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        printf("%ld %g %Lg %ld\n", copy[3], number, got, counter);
    shmem_finalize();
}

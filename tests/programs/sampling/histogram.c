/* Nearly all the time is that of an atomic update, which is too short and frequent to keep its probe. */
long bins[16];

int main(void)
{
#pragma omp parallel for num_threads(2)
    for (unsigned i = 0; i < 50000000; i++) {
#pragma omp atomic
        bins[i % 16]++;
    }
    return 0;
}

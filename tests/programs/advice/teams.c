/* A team whose threads all sleep, or only meet at barriers between short stretches of work. */
#include <string.h>
#include <unistd.h>

static volatile double sink;

int main(int count, char **words)
{
    if (count > 1 && !strcmp(words[1], "sleeps")) {
#pragma omp parallel for num_threads(2) /* blocked */
        for (int i = 0; i < 10; i++)
            usleep(200000);
        return 0;
    }
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 30; round++) {
        double x = round;
        for (int i = 0; i < 3000000; i++)
            x = x * 0.5 + 1;
        sink = x;
#pragma omp barrier
    }
}

// about: The constructs of OpenMP 5: some get probes, some tolerate none inside, and an unknown one passes through.
// build: gcc -O2 -fopenmp
// visits: on_device = 0
// visits: helper_of_device = 0
// visits: item = 22
// visits: omp target = 2
// visits: omp target data = 1
// visits: omp target update = 1
// visits: omp teams = 1
// visits: omp loop = 4
// visits: omp scope = 2
// visits: omp masked = 2
// visits: omp taskloop = 2
// visits: omp taskloop body = 6
// visits: omp taskgroup = 1
// visits: omp task = 2
// visits: omp section = 2
// visits: omp ordered = 6
// visits: omp flush = 2
// visits: omp single = 2
// path: omp taskloop body > item = 6
// path: omp section > item = 4
#include <stdio.h>

static int helper_of_device(int i) { return i + 1; }
static int on_device(int i) { return 2 * helper_of_device(i); }
static int item(int i) { return i * i; }

int main(void)
{
    int a[8] = { 0 }, sum = 0, left, right, shared_value = 0;

#pragma omp target data map(tofrom : a)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 8; i++)
            a[i] = on_device(i);
#pragma omp target update from(a)
#pragma omp target
#pragma omp teams num_teams(1)
#pragma omp parallel
#pragma omp single
        a[0] += 1;
    }
#pragma omp teams distribute num_teams(2) reduction(+ : sum)
    for (int i = 0; i < 4; i++)
        sum += item(i);
#pragma omp parallel loop reduction(+ : sum)
    for (int i = 0; i < 8; i++)
        sum += a[i];
#pragma omp parallel masked taskloop collapse(2) default(none) reduction(+ : sum) untied
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 3; j++)
            sum += item(i + j);
    }
#pragma omp parallel
    {
        int mine = 0;
#pragma omp loop
        for (int i = 0; i < 8; i++)
            a[i] += i;
#pragma omp scope reduction(+ : sum)
        sum += item(2);
#pragma omp sections
        {
            left = item(1);
            left += item(2);
#pragma omp section
            right = item(3);
            right += item(4);
        }
#pragma omp for ordered(1)
        for (int i = 1; i < 4; i++) {
#pragma omp ordered depend(sink : i - 1)
            a[i] += a[i - 1] + item(i);
#pragma omp ordered depend(source)
        }
#pragma omp single copyprivate(mine)
        mine = item(5);
#pragma omp flush
#pragma omp not_invented_yet(mine)
#pragma omp masked filter(1)
        {
#pragma omp taskgroup task_reduction(+ : shared_value)
            for (int i = 0; i < 2; i++)
#pragma omp task in_reduction(+ : shared_value)
                shared_value += mine + item(i);
#pragma omp taskloop simd
            for (int i = 0; i < 8; i++) {
#pragma omp atomic
                a[i] += 1;
            }
        }
    }
    printf("%d %d %d %d %d\n", sum, a[3], left, right, shared_value);
}

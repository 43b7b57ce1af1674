// Sums that take different cures, or none. The build chooses the FORM.
#include <complex>
#include <ctime>
#include <vector>

std::vector<double> terms(4000, 0.5), sums(2);
std::vector<std::complex<double>> waves(4000, 0.5);
int size = 4000;

__attribute__((noipa)) void shared()
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(1)
    for (int i = 0; i < 50 * size; i++)
        sum += i * 0.5;
    sums[0] = sum;
}

__attribute__((noipa)) void element()
{
    for (int i = 0; i < size; i++)
        sums[1] += terms[i];
}

__attribute__((noipa)) void range()
{
    double sum = 0;
    for (double term : terms)
        sum += term;
    sums[0] = sum;
}

__attribute__((noipa)) void complex()
{
    std::complex<double> sum;
    for (int i = 0; i < size; i++)
        sum += terms[i] * waves[i];
    sums[0] = sum.real() + sum.imag();
}

int main()
{
    while (std::clock() < CLOCKS_PER_SEC / 3)
        for (int i = 0; i < 20; i++)
            FORM();
}

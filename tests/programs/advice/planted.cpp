// As planted.c, in the ways of C++.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

static volatile double sink;
static bool is_twin;

static void unoptimised()
{
    std::vector<long> values(512, 3);
    for (int round = 0; round < 80000; round++)
        for (size_t i = 0; i < values.size(); i++) // unoptimised
            values[i] += values[i] >> 20 ^ round;
    sink = values[7];
}

static void scalar_loop()
{
    std::vector<float> values(1024, 1);
    for (int round = 0; round < 200000; round++) {
        float sum = 0;
        if (is_twin) {
#pragma omp simd reduction(+ : sum)
            for (size_t i = 0; i < values.size(); i++)
                sum += values[i] * values[i];
        } else {
            for (size_t i = 0; i < values.size(); i++) // scalar_loop
                sum += values[i] * values[i];
        }
        sink = sum;
    }
}

static void strided_loop()
{
    const size_t rows = 2048, columns = 1024;
    std::vector<double> grid(rows * columns);
    for (int round = 0; round < 10; round++) {
        if (is_twin) {
            for (size_t j = 0; j < rows; j++)
                for (size_t i = 0; i < columns; i++)
                    grid[j * columns + i] += round;
            continue;
        }
        for (size_t i = 0; i < columns; i++)
            for (size_t j = 0; j < rows; j++) // strided_loop
                grid[j * columns + i] += round;
    }
    sink = grid[5];
}

static void library_time()
{
    std::vector<double> old(40000, 1), next(40000, 2);
    for (int round = 0; round < 30000; round++) {
        next[round] = old[round] + 1;
        if (is_twin)
            old.swap(next);
        else
            old = next; // library_time
    }
    sink = old[5];
}

static void allocation()
{
    std::vector<double> kept;
    for (int i = 0; i < 12000000; i++) {
        std::vector<double> fresh;
        auto &work = is_twin ? kept : fresh;
        work.reserve(8 + i % 3); // allocation
        __asm__ volatile("" ::"r"(work.data()) : "memory");
    }
}

static void page_faults()
{
    std::vector<double> kept;
    for (int round = 0; round < 10; round++) {
        std::vector<double> fresh;
        auto &work = is_twin ? kept : fresh;
        work.resize(5 << 20); // page_faults
        __asm__ volatile("" ::"r"(work.data()) : "memory");
    }
}

static void io()
{
    std::ofstream file("out.dat");
    for (int i = 0; i < 100000; i++) {
        if (is_twin)
            file << 'x' << '\n';
        else
            file << 'x' << std::endl; // io
    }
}

static __attribute__((noinline)) void blocked() // blocked
{
    for (int i = 0; i < 10 && !is_twin; i++)
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

static void placement()
{
#pragma omp parallel num_threads(2)
    {
        unsigned long state = 1;
        for (int i = 0; i < 100000000; i++) // placement
            state = (state ^ state >> 7) * 6364136223846793005 + 1;
        sink = (double)state;
    }
}

#define KIND(name) {#name, name}

int main(int count, char **words)
{
    const std::map<std::string, void (*)()> kinds = {KIND(unoptimised),  KIND(scalar_loop), KIND(strided_loop),
                                                     KIND(library_time), KIND(allocation),  KIND(page_faults),
                                                     KIND(io),           KIND(blocked),     KIND(placement)};
    is_twin = count > 2;
    kinds.at(words[1])();
}

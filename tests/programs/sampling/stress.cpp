// Throws, forks, loads libraries and allocates on several threads, each for the given processor time.
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "burn.h"

static void require(bool holds) { if (!holds) std::abort(); }

APART static void dive(int depth)
{
    std::string held(100 + depth, 'x');
    if (depth == 0)
        throw std::runtime_error(held);
    dive(depth - 1);
}

APART static void throws(unsigned round)
{
    try {
        dive(round % 20);
    } catch (const std::runtime_error &error) {
        require(error.what()[99] == 'x');
    }
}

APART static void allocates(unsigned round)
{
    std::vector<std::vector<char>> blocks;
    for (unsigned i = 0; i < 50; i++)
        blocks.emplace_back(i * round % 3000 + (i == 0 ? 200000 : 0));
}

APART static void loads(unsigned round)
{
    void *library = dlopen(round % 2 ? "./one.so" : "./two.so", RTLD_NOW);
    require(library);
    reinterpret_cast<void (*)(double)>(dlsym(library, round % 2 ? "one" : "two"))(0);
    require(dlclose(library) == 0);
}

APART static void forks(unsigned round)
{
    pid_t child = fork();
    if (child == 0) {
        if (round % 16 == 0)
            burn(0.001);
        if (round % 16 == 1)
            execl("/bin/true", "true", nullptr);
        _exit(0);
    }
    int status = 1;
    require(waitpid(child, &status, 0) == child && status == 0);
    std::thread([=] { allocates(round); }).join();
}

static double used()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

int main(int, char **words)
{
    double seconds = std::atof(words[1]);
    std::vector<std::thread> threads;
    for (auto work : {throws, allocates, loads, loads, forks, throws})
        threads.emplace_back([=] {
            for (unsigned round = 0; used() < seconds && (work != forks || round < 20); round++)
                work(round);
        });
    for (auto &thread : threads)
        thread.join();
    std::puts("done");
}

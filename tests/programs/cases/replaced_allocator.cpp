// about: The program defines functions that the C library and the runtime also use.
// build: g++ -O2 -fopenmp -fno-builtin
// visits: work = 2
// visits: omp parallel = 2
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <sys/syscall.h>
#include <unistd.h>
extern "C" void *__libc_malloc(std::size_t);
static int news, opens;
extern "C" void *malloc(std::size_t n) noexcept { return __libc_malloc(n); }
extern "C" std::size_t strlen(const char *s) noexcept { std::size_t n = 0; while (((const volatile char *)s)[n]) n++; return n; }
extern "C" void *memcpy(void *to, const void *from, std::size_t n) noexcept { for (std::size_t i = 0; i < n; i++) ((volatile char *)to)[i] = ((const char *)from)[i]; return to; }
extern "C" int open(const char *) { return ++opens; }
extern "C" { int mkdir = 3, stat = 4; double time_now; }
extern "C" int send(int x) { return x; }
void *operator new(std::size_t n) { news++; return malloc(n); }
void operator delete(void *p) noexcept { std::free(p); }
static void work() { usleep(1); }
int main()
{
    int *volatile p = new int;
    delete p;
#pragma omp parallel
    work();
    std::printf("%d %d %d\n", news, open("x"), mkdir + stat + send(1));
}

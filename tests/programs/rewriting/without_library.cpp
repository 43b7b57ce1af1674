// C++ that needs no C++ library, so gcc and gfortran can link it. With -DTHROWS, a program that sends an exception
// through it.
#include <cstdio>

#ifdef THROWS
extern "C" void kernel_(void (*then)());
static void fail() { throw 1; }
extern "C" void after();

int main()
{
    try {
        kernel_(fail);
    } catch (int) {
        std::puts("caught");
    }
    after();
}
#else
volatile int width = 2;

extern "C" void kernel_(void (*then)())
{
    for (int i = 0; i < width; i++) {
        std::printf("%d\n", i);
        then();
    }
}
#endif

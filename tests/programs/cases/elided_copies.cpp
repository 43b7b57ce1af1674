// about: GCC elides the copy of a returned variable only if it is declared in the function's outermost block, and programs count copies.
// build: g++ -O0
// visits: plain = 1
// visits: with_handler = 1
// visits: with_landing = 1
#include <csetjmp>
#include <cstdio>

static int copies;
static std::jmp_buf landing;

struct Tracked {
    Tracked() {}
    Tracked(const Tracked &) { copies++; }
};

static Tracked plain()
{
    __label__ done;
    Tracked result;
    goto done;
done:
    return result;
}

static Tracked with_handler() try {
    Tracked result;
    return result;
} catch (...) {
    throw;
}

static Tracked with_landing()
{
    Tracked result;
    if (setjmp(landing))
        copies += 100;
    return result;
}

int main()
{
    Tracked a = plain(), b = with_handler(), c = with_landing();
    std::printf("%d copies\n", copies);
}

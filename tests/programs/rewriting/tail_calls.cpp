// Compiled once with -DFIRST and once without. The virtual calls fit the stack only as jumps. Exceptions leave
// functions that end with such a call, and are caught in the other object and in the library.
#include <cstdio>
#include <future>

struct State {
    State *next;
    virtual long step(long n) = 0;
};
State *other_state();
extern volatile int width;
long checked(long n), declares(long n), fail(long n);

#ifdef FIRST
volatile int width = 1;

struct Even : State {
    long step(long n) override
    {
        for (int i = 0; i < width; i++)
            n--;
        return n <= 0 ? 0 : next->step(n);
    }
};

long fail(long n)
{
    for (int i = 0; i < width; i++)
        if (n < 0)
            throw n;
    return n;
}

__attribute__((noinline)) static void recover() { std::puts("caught"); }

int main()
{
    Even even;
    even.next = other_state();
    even.next->next = &even;
    std::printf("%ld %ld\n", even.step(2000000), checked(1));
    try {
        declares(-1);
    } catch (long) {
        recover();
    }
    std::packaged_task<long(long)> task(checked);
    task(-1);
    recover();
}
#else
struct Odd : State {
    long step(long n) override
    {
        for (int i = 0; i < width; i++)
            n--;
        if (n <= 0)
            return 1;
        return next->step(n);
    }
};

State *other_state() { return new Odd; }

long checked(long n)
{
    for (int i = 0; i < width; i++)
        fail(n);
    return fail(n + 1);
}

long declares(long n)
{
    long value = fail(n);
    for (int i = 0; i < width; i++)
        value++;
    return fail(value);
}
#endif

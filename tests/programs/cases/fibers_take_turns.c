// about: Fibers leave their frames open when they yield, and the scheduler's calls must not hang under them.
// build: gcc -O2
// visits: fiber = 2
// visits: yield = 6
// visits: work = 6
// path: main > schedule > tick = 8
// path: main > finish = 1
#include <stdio.h>
#include <ucontext.h>

static ucontext_t scheduler, fibers[2];
static char stacks[2][1 << 16];
static long total;

static void work(int v) { total = total * 3 + v; }
static void tick(void) { total++; }
static void yield(int id) { swapcontext(&fibers[id], &scheduler); }
static void finish(void) { printf("checksum %ld\n", total); }

static void fiber(int id)
{
    for (int i = 0; i < 3; i++) {
        work(id + i);
        yield(id);
    }
}

static void schedule(void)
{
    for (int turn = 0; turn < 8; turn++) {
        swapcontext(&scheduler, &fibers[turn % 2]);
        tick();
    }
}

int main(void)
{
    for (int id = 0; id < 2; id++) {
        getcontext(&fibers[id]);
        fibers[id].uc_stack = (stack_t){ .ss_sp = stacks[id], .ss_size = sizeof stacks[id] };
        fibers[id].uc_link = &scheduler;
        makecontext(&fibers[id], (void (*)(void))fiber, 1, id);
    }
    schedule();
    finish();
}

// about: Threads that are cancelled or exit from depth, vfork, a deep stack and an exception through C code.
// build: clang++ -O2 -std=c++17 -pthread -ffast-math
// visits: waits = 1
// visits: leaves = 1
// visits: ~Guard = 2
// visits: small_stack = 1
// visits: spawn = 1
// visits: descend = 20001
// visits: refuse = 1
// visits: on_fault = 1
// path: main > after = 5
#include <climits>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
struct Guard { ~Guard() { std::puts("unwound"); } };
static void after() { std::puts("after"); }
static void *waits(void *) { Guard g; for (;;) pause(); }
static void leaves() { Guard g; pthread_exit(nullptr); }
static void *small_stack(void *) { leaves(); return nullptr; }
static int spawn()
{
    int status;
    pid_t child = vfork();
    if (child == 0) { execlp("true", "true", (char *)nullptr); _exit(1); }
    waitpid(child, &status, 0);
    return wait(nullptr) + status;
}
static long descend(int n) { volatile long keep = n; return n ? descend(n - 1) + keep : 0; }
static int refuse(const void *, const void *) { throw 1; }
static sigjmp_buf back;
static void on_fault(int) { siglongjmp(back, 1); }
int main()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, waits, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    after();
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN + 8192);
    pthread_create(&thread, &small, small_stack, nullptr);
    pthread_join(thread, nullptr);
    after();
    std::printf("%d %ld\n", spawn(), descend(20000));
    after();
    int two[2] = {};
    try { std::qsort(two, 2, sizeof *two, refuse); } catch (int) { after(); }
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGSEGV, &action, nullptr);
    if (!sigsetjmp(back, 1)) std::raise(SIGSEGV);
    after();
}

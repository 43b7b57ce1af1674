/* Ways of making and replacing processes. The first argument chooses one. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink, signals;

static void work(void) { sink++; }
static void first(void) { sink++; }
static void second(void) { sink++; }
static pid_t spawn(void) { return fork(); }
static void count_signal(int number) { signals += number == SIGCHLD; }

static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink++;
}

static void await_signals(void)
{
    signal(SIGCHLD, count_signal);
    usleep(400000);
    printf("%d signals\n", signals);
}

static void count_children(void)
{
    int children = 0;
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            work();
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        children++;
    printf("%d children\n", children);
}

/* Both meet a function that is new to them, at about the moment of the second fork. */
static void fork_twice(void)
{
    first();
    second();
    for (int i = 0; i < 50; i++) {
        if (spawn() == 0) {
            if (fork() == 0)
                first();
            else
                second(), first(), wait(NULL);
            exit(0);
        }
        wait(NULL);
    }
}

static void fork_without_handlers(void)
{
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        descend(3000);
        _exit(0);
    }
    wait(NULL);
    first();
    descend(3000);
    printf("%d\n", sink);
}

static void daemonise(void)
{
    first();
    if (daemon(0, 1) != 0)
        exit(1);
    usleep(200000);
    second();
}

static void vfork_in_turn(void)
{
    for (int i = 0; i < 3; i++) {
        if (vfork() == 0) {
            work();
            _exit(0);
        }
        wait(NULL);
    }
}

static void close_in_child(void)
{
    int late = 0, status;
    signal(SIGPIPE, SIG_IGN);
    for (int i = 0; i < 50; i++) {
        if (fork() == 0) {
            int ends[2];
            if (pipe(ends) != 0)
                exit(1);
            work();
            close(ends[0]);
            exit(write(ends[1], "x", 1) == 1);
        }
        wait(&status);
        late += status != 0;
    }
    printf("%d pipes stayed open\n", late);
}

int main(int count, char **words)
{
    const char *way = words[1];
    if (strcmp(way, "exec") == 0) {
        work();
        if (count > 2)
            execvp(words[2], words + 2);
    } else if (strcmp(way, "signals") == 0) {
        await_signals();
    } else if (strcmp(way, "children") == 0) {
        count_children();
    } else if (strcmp(way, "subreaper") == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        count_children();
    } else if (strcmp(way, "twice") == 0) {
        fork_twice();
    } else if (strcmp(way, "raw") == 0) {
        fork_without_handlers();
    } else if (strcmp(way, "daemon") == 0) {
        daemonise();
    } else if (strcmp(way, "vfork") == 0) {
        vfork_in_turn();
    } else if (strcmp(way, "delete") == 0) {
        if (system("rm -r app.rsinst") == 0)
            count_children();
        descend(3000);
    } else if (strcmp(way, "close") == 0) {
        close_in_child();
    }
    return 0;
}

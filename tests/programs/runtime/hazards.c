/* Valid programs that leave the runtime little room. The first argument chooses one. */
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile int sink, has_begun, is_done;
static sigjmp_buf recovery;

static void afterwards(void) { sink++; }
static void recover(int number) { siglongjmp(recovery, number); }

static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink++;
}

/* As an interpreter does, to turn endless recursion into an error. */
static void *survive_overflow(void *offset)
{
    volatile char padding[*(size_t *)offset];
    padding[0] = 0;
    static char room[64 * 1024];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, NULL);
    if (sigsetjmp(recovery, 1) == 0)
        descend(1000000);
    afterwards();
    return NULL;
}

static void overflow_small_stacks(void)
{
    for (size_t offset = 64; offset <= 300 * 64; offset += 64) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 128 * 1024);
        pthread_create(&thread, &attributes, survive_overflow, &offset);
        pthread_join(thread, NULL);
    }
}

static pthread_barrier_t start;

static void *race(void *unused)
{
    pthread_barrier_wait(&start);
    descend(50);
    return unused;
}

/* All make their first visits at once, on the smallest stacks, and outlive the main thread. */
static void race_on_small_stacks(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_barrier_init(&start, NULL, 32);
    for (int i = 0; i < 32; i++)
        pthread_create(&thread, &attributes, race, NULL);
    pthread_exit(NULL);
}

static void *chatter(void *accepted)
{
    for (has_begun = 1; !is_done;)
        for (int stream = 1; stream <= 2; stream++)
            *(int *)accepted += write(stream, "a line that nobody should ever read\n", 36) > 0;
    return NULL;
}

static int write_to_closed_streams(void)
{
    pthread_t thread;
    int accepted = 0;
    pthread_create(&thread, NULL, chatter, &accepted);
    while (!has_begun)
        usleep(100);
    descend(50000);
    is_done = 1;
    pthread_join(thread, NULL);
    return accepted > 0;
}

static void write_results(void)
{
    FILE *results = fopen("results", "w");
    descend(50000);
    fprintf(results, "%d\n", sink);
    fclose(results);
}

int main(int count, char **words)
{
    if (count < 2 || strcmp(words[1], "streams") == 0)
        return write_to_closed_streams();
    if (strcmp(words[1], "overflow") == 0)
        overflow_small_stacks();
    else if (strcmp(words[1], "race") == 0)
        race_on_small_stacks();
    else
        write_results();
    return 0;
}

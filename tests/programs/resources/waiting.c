/* Threads that wait for a lock that one function hogs, for a condition, a semaphore, a barrier and each other. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 1000 };

static pthread_mutex_t hogged = PTHREAD_MUTEX_INITIALIZER, guarding = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t arrived;
static int is_ready, sleepers, counter;

void count(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&hogged);
        counter++;
        pthread_mutex_unlock(&hogged);
    }
}

void await_news(void)
{
    pthread_mutex_lock(&guarding);
    sleepers++;
    sem_post(&arrived);
    while (!is_ready)
        pthread_cond_wait(&condition, &guarding);
    pthread_mutex_unlock(&guarding);
}

void *work(void *unused)
{
    pthread_barrier_wait(&barrier);
    count();
    await_news();
    assert(pthread_rwlock_rdlock(&table) == 0 && pthread_rwlock_unlock(&table) == 0);
    return unused;
}

void hog(void)
{
    pthread_mutex_lock(&hogged); /* the holder */
    pthread_barrier_wait(&barrier);
    usleep(500000);
    pthread_mutex_unlock(&hogged);
}

void announce(void)
{
    for (int i = 0; i < THREADS; i++)
        sem_wait(&arrived);
    usleep(100000);
    pthread_mutex_lock(&guarding);
    is_ready = 1;
    pthread_cond_broadcast(&condition);
    pthread_mutex_unlock(&guarding);
}

static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

static void unlock(void *mutex)
{
    assert(pthread_mutex_unlock(mutex) == 0);
}

static void *sleep_for_ever(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_cleanup_push(unlock, mutex);
    for (;;)
        pthread_cond_wait(&condition, mutex);
    pthread_cleanup_pop(0);
}

void meet_errors(void)
{
    pthread_mutexattr_t options;
    pthread_mutex_t mutex;
    pthread_t thread;
    void *result;
    pthread_mutexattr_init(&options);
    pthread_mutexattr_settype(&options, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutexattr_setrobust(&options, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &options);
    assert(pthread_create(&thread, NULL, die_holding, &mutex) == 0 && pthread_join(thread, NULL) == 0);
    assert(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
    assert(pthread_mutex_lock(&mutex) == EDEADLK);
    assert(pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0}) == ETIMEDOUT);
    unlock(&mutex);
    assert(pthread_create(&thread, NULL, sleep_for_ever, &mutex) == 0 && pthread_cancel(thread) == 0);
    assert(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    sem_init(&arrived, 0, 0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    hog();
    announce();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    meet_errors();
    printf("%d\n", counter);
    return 0;
}

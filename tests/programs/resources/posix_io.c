/* Reads and writes through every kind of POSIX call, and through descriptors that change their meaning. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static char data[4096];
static struct iovec parts[] = {{data, 10}, {data + 10, 20}};
static volatile size_t fifty = 50;

NOINLINE void produce(int fd)
{
    for (int i = 0; i < 10; i++)
        assert(write(fd, data, 1000) == 1000);
    assert(pwrite(fd, data, 7, 3) == 7 && writev(fd, parts, 2) == 30);
    assert(pwritev(fd, parts, 2, 0) == 30 && pwritev2(fd, parts, 2, 0, 0) == 30);
}

NOINLINE void consume(int fd)
{
    char small[64];
    assert(read(fd, small, fifty) == 50 && pread(fd, small, fifty, 1) == 50);
    assert(readv(fd, parts, 2) == 30 && preadv(fd, parts, 2, 5) == 30 && preadv2(fd, parts, 2, 5, 0) == 30);
    while (read(fd, data, sizeof data) > 0)
        continue;
}

static void *blocked(void *fd)
{
    return (void *)read(*(int *)fd, data, 1);
}

static sigjmp_buf escape;

static void jump(int number)
{
    siglongjmp(escape, number);
}

NOINLINE void interrupt(void)
{
    static int ends[2];
    pthread_t thread;
    void *result;
    assert(pipe(ends) == 0 && pthread_create(&thread, NULL, blocked, ends) == 0);
    assert(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    signal(SIGALRM, jump);
    if (!sigsetjmp(escape, 1)) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
        assert(read(ends[0], data, 1) == 2);
    }
    assert(write(ends[1], data, 3) == 3 && read(ends[0], data, 9) == 3);
}

int main(void)
{
    int fd = open("first.dat", O_RDWR | O_CREAT | O_TRUNC, 0600);
    produce(fd);
    int copy = dup(fd), high = fcntl(fd, F_DUPFD, 100);
    assert(close(fd) == 0 && write(copy, data, 11) == 11 && write(high, data, 13) == 13);

    /* The first number again, by a folder and then by a file that loses its name. */
    DIR *folder = opendir(".");
    assert(dirfd(folder) == fd && fsync(fd) == 0 && closedir(folder) == 0);
    assert(open("second.dat", O_WRONLY | O_CREAT | O_TRUNC, 0600) == fd && unlink("second.dat") == 0);
    assert(write(fd, data, 17) == 17 && dup2(fd, copy) == copy && write(copy, data, 19) == 19);

    int input = open("first.dat", O_RDONLY);
    consume(input);
    assert(sendfile(fd, input, &(off_t){0}, 100) == 100);

    errno = EDOM;
    assert(write(3 + 6, data, 23) == 23 && errno == EDOM); /* inherited */
    assert(write(input, data, 1) == -1 && errno == EBADF && read(999, data, 1) == -1 && errno == EBADF);
    assert(open("missing", O_RDONLY) == -1 && errno == ENOENT);

    if (fork() == 0)
        exit(write(high, data, 29) != 29);
    int status;
    assert(wait(&status) > 0 && status == 0);
    interrupt();
    return 0;
}

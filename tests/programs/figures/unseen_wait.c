// Waits for a second in a way that nothing can stand in for.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    return (int)syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1}, NULL);
}

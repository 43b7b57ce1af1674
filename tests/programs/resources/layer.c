/* Another tool's preloaded layer, which does its work through a second function of the C library. */
#include <sys/uio.h>

ssize_t write(int fd, const void *data, size_t size)
{
    return writev(fd, &(struct iovec){(void *)data, size}, 1);
}

// Writes twelve files. The first gets the most bytes, in one call; the others get many calls.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    static const char bytes[4096];
    for (int number = 0; number < 12; number++) {
        char name[32];
        snprintf(name, sizeof name, "part%d", number);
        int file = open(name, O_WRONLY | O_CREAT, 0600);
        for (int call = 0; call < (number == 0 ? 1 : 1000); call++)
            if (write(file, bytes, number == 0 ? sizeof bytes : 1) < 0)
                return 1;
        close(file);
    }
}

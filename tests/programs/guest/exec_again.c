/* Calls exec as often as its argument says, and then counts its children. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int c, char **v)
{
    int n = atoi(v[1]);
    char b[99];
    if (n) {
        sprintf(b, "%d", n - 1);
        execl(v[0], v[0], b, NULL);
    }
    pid_t p = fork();
    if (p < 0) {
        perror("fork");
        return 1;
    }
    if (!p)
        _exit(0);
    waitpid(p, 0, 0);
    sprintf(b, "/proc/self/task/%d/children", getpid());
    FILE *f = fopen(b, "r");
    int k = 0, x;
    while (f && fscanf(f, "%d", &x) == 1)
        k++;
    printf("ok, children %d\n", k);
}

/* Ends in the way that its argument names. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IF(name) if (strcmp(argv[1], name) == 0)
#define SHOW "sh", "-c", "echo $0 $1 $WORD", "a", "b"

int main(int argc, char **argv)
{
    char *words[] = {SHOW, NULL}, *variables[] = {"WORD=given", NULL};
    IF("_exit") _exit(3);
    IF("_Exit") _Exit(0);
    IF("quick_exit") quick_exit(0);
    IF("execl") execl("/bin/sh", SHOW, NULL);
    IF("execlp") execlp("sh", SHOW, NULL);
    IF("execle") execle("/bin/sh", SHOW, NULL, variables);
    IF("execv") execv("/bin/sh", words);
    IF("execvp") execvp("sh", words);
    IF("execve") execve("/bin/sh", words, variables);
    IF("execvpe") execvpe("sh", words, variables);
    IF("fexecve") fexecve(open("/bin/sh", O_RDONLY), words, variables);

    /* Neither of these makes the death that follows a normal end. */
    IF("failed") {
        if (execl("/no/such", "such", NULL) != -1 || errno != ENOENT)
            return 1;
    }
    IF("vfork") {
        if (vfork() == 0)
            _exit(0);
        if (vfork() == 0)
            execv("/bin/sh", words);
        while (wait(NULL) > 0)
            continue;
    }
    raise(SIGKILL);
}

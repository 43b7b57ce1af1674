/* stepper PATTERN PROGRAM...: runs a program one instruction at a time between one SIGSTOP and the next, and for a
 * while after the profile that PATTERN matches, or its trace, has grown. Whenever a step changes them, prints the
 * profile's path and waits for a line. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS_AFTER_GROWTH = 2000 };

static char seen[16 << 20], trace[4096];

static off_t size_of(const char *path)
{
    struct stat facts = {0};
    stat(path, &facts);
    return facts.st_size;
}

int main(int argc, char **argv)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP)
        ptrace(PTRACE_CONT, child, 0, 0);
    glob_t found;
    if (ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL) || glob(argv[1], 0, NULL, &found))
        return 1;
    const char *path = found.gl_pathv[0];
    snprintf(trace, sizeof trace, "%.*s.trace", (int)(strrchr(path, '.') - path), path);
    const char *image = mmap(NULL, sizeof seen, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);

    off_t seen_sizes = 0;
    int is_stepping = 0, steps = 0;
    do {
        is_stepping ^= WSTOPSIG(status) == SIGSTOP;
        off_t size = size_of(path), sizes = size + size_of(trace);
        steps = sizes != seen_sizes ? STEPS_AFTER_GROWTH : steps - (steps > 0);
        if ((is_stepping || steps) && (sizes != seen_sizes || memcmp(seen, image, size))) {
            memcpy(seen, image, size);
            seen_sizes = sizes;
            if (puts(path) < 0 || fflush(stdout) || getchar() == EOF)
                return 1;
        }
        ptrace(is_stepping || steps ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, child, 0, 0);
    } while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status));
    return status != 0;
}

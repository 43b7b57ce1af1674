/* Goes through stdio's forms, and prints the bytes that the calls say they wrote and read. Reads "12 345\n" from a pipe. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int hundred = 100;

static int say(FILE *stream, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int count = vfprintf(stream, format, list);
    va_end(list);
    return count;
}

static ssize_t pass_on(void *fd, const char *data, size_t size)
{
    return write(*(int *)fd, data, size);
}

int main(void)
{
    char text[128] = "", *line = NULL;
    size_t room = 0, written = 0, read = 0;
    FILE *stream = fopen("text.dat", "w");
    for (int i = 0; i < 3000; i++)
        written += fprintf(stream, "%d %.2f\n", i, i / 4.0);
    written += say(stream, "%s line\n", "second") + 3 * fwrite("ab\nde\n", 3, 2, stream);
    written += (fwrite_unlocked)("xyz\n", 1, 4, stream) + (fputc('c', stream) != EOF) + (putc('\n', stream) != EOF);
    assert(fputs("the end\n", stream) != EOF && fflush(stream) == 0);
    written += 8 + dprintf(fileno(stream), "%05d\n", hundred);

    assert(freopen("text.dat", "r", stream));
    for (int i = 0, number; i < 3000; i++) {
        double value;
        int taken;
        assert(fscanf(stream, "%d %lf\n%n", &number, &value, &taken) == 2 && number == i);
        read += taken;
    }
    read += getline(&line, &room, stream);
    read += strlen(fgets(text, hundred, stream));
    read += strlen(fgets_unlocked(text, hundred, stream));
    read += (fgetc(stream) != EOF) + (getc(stream) != EOF);
    read += fread(text, 1, hundred, stream);
    assert(getc(stream) == EOF && fclose(stream) == 0 && read == written);

    int a, b;
    assert(scanf("%d", &a) == 1 && scanf("%d", &b) == 1 && getchar() == '\n' && a + b == 357);

    /* Neither of these is I/O of its own. */
    stream = fmemopen(text, sizeof text, "w");
    assert(fprintf(stream, "%d", hundred) == 3 && fclose(stream) == 0);
    stream = fopencookie(&(int){STDERR_FILENO}, "w", (cookie_io_functions_t){.write = pass_on});
    assert(fprintf(stream, "%d\n", hundred) == 4 && fclose(stream) == 0);

    printf("%zu", written);
    puts("");
    return 0;
}

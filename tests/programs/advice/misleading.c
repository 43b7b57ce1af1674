/* Loops that look as if a directive or a flag would vectorise them. A reduction would get the first two wrong. */

enum { N = 1000 };

double a[N], b[N];

__attribute__((noinline)) void running(int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i];
        b[i] = sum;
    }
}

__attribute__((noinline)) void weighted(int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i];
        b[i] = sum * a[i];
    }
}

__attribute__((noinline)) void searching(int count)
{
    for (int i = 0; i < count; i++) {
        double part = a[i] / (b[i] + 2);
        if (part > 1e9)
            break;
        b[i] = part * part + 3 * part;
    }
}

int main(int count, char **words)
{
    for (int round = 0; round < 60000; round++) {
        running(N + 1 - count);
        weighted(N + 1 - count);
        searching(N + 1 - count);
    }
}

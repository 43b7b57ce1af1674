enum { ROWS = 100, COLUMNS = 2 * ROWS };
typedef float real;
struct grid { int nx; real *cells; };
static double u[3000][3000], cube[ROWS][COLUMNS][4];

void orders(int n, double *flat, double **rows, double (*vla)[n], const struct grid *g)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; ++j) {
            u[j][i] += cube[j][i][0];
            flat[j * n + i] = flat[(unsigned long)i * 3000 + j] + rows[j][i] + rows[i][j];
            int at = i + g->nx * (j - 1);
            g->cells[at] = vla[j][i] + flat[((i + 1) % n) * n + j] + flat[j / 2];
        }
}

void carried(int n, double *a, double *b)
{
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + a[i + 1] + b[i - 1];
    for (int i = n - 3; i >= 0; i--)
        a[i] = a[i + 2] + a[i - 1];
    for (int i = 1; i < n; i += 2)
        a[i] = a[i - 1];
    for (int j = 1; j < n; j++) {
        a[j * n + 3] = a[(j - 1) * n + 3];
        u[5][j] = u[4][j - 1];
    }
}

void sparse(int n, const int *start, const int *column, const double *x, double *y)
{
    int kept = 0, all = 0;
    for (int i = 0; i < n; i++) {
        double sums[2], *row = y + i * n;
        for (int k = start[i]; k < start[i + 1]; k++) {
            int c = column[k];
            row[k] = x[column[k]] + x[c] + x[all++];
            if (c > 0)
                sums[kept++] = 1;
        }
    }
}

void others(int n, short *a)
{
    int i = 0, k;
    do { a[0] = 0; } while (0);
    while (i < n) {
        k = i;
        if (n > 3)
            k = 0;
        a[i] = a[k] + a[rand() % n];
        i = i + 4;
    }
    do
        a[--n] = sizeof a[i];
    while (n > 0);
    for (;;)
        orders(0, &u[i][0], 0, 0, 0);
}

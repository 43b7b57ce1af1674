/* A loop around a function that is always inlined. It is C++ too. */
static inline double kernel(double x) {
    return x * x + 1.5;
}

double total(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += kernel(values[i]);
        if (sum > 1e9)
            sum = kernel(sum) / count;
    }
    return sum;
}

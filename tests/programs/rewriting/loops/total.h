static inline double total(const double *values, int n)
{
    double sum = 0;
    while (n-- > 0)
        sum += values[n];
    return sum;
}

#include <cblas.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

int main(void)
{
    static Bytef text[4000], packed[5000], back[4000];
    memset(text, 'a', sizeof text);
    uLong sum = 0;
    for (int round = 0; round < 7; round++) {
        uLongf packed_size = sizeof packed, size = sizeof back;
        if (compress(packed, &packed_size, text, sizeof text) || uncompress(back, &size, packed, packed_size))
            return 1;
        sum = crc32(sum, back, size);
    }
    double a[] = {1, 2, 3, 4}, c[4] = {0};
    for (int round = 0; round < 3; round++)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 2, 0.5, a, 2, a, 2, 1, c, 2);
    printf("%lx %g\n", sum, cblas_ddot(4, a, 1, c, 1));
}

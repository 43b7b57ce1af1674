// With offloading, the object holds the plain compiler's device image, and the file is listed as left out.
// The program's status is 7.
int main(void) {
    int w = 0;
#pragma omp target map(from : w)
    w = 7;
    return w;
}

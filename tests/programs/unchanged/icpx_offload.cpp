// icpx -fsycl, and icpx -qopenmp -fopenmp-targets=spir64: the object holds the plain compiler's device code, and the
// file is listed as left out.
int main() {
    int w = 0;
#pragma omp target map(from : w)
    w = 7;
    return w;
}

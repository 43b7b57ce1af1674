// Each kind of function that a CUDA source can have. Without a GPU it prints 9 all the same.
#include <cstdio>
__device__ float twice(float x) { float s = 0; for (int i = 0; i < x; i++) s += x; return s; }
__host__ __device__ float both(float x) { float s = 0; for (int i = 0; i < x; i++) s += x; return s; }
__global__ void scale(float *x, int n) { for (int i = 0; i < n; i++) x[i] = twice(both(x[i])); }
template <class F> __global__ void apply(F f) { f(1); }
struct S { __device__ S(int a) : v(a) {} int v; };
void step(float *x) { scale<<<1, 1>>>(x, 3); }
int main() {
  float *x; cudaMalloc(&x, 12);
  step(x);
  apply<<<1,1>>>([=] __device__ (int i) { x[i] = 0; });
  auto h = [=] __host__ __device__ (int i) { return both(i); };
  printf("%g\n", h(3));
}

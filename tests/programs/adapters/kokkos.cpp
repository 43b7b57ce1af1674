#include <Kokkos_Core.hpp>
#include <cstdio>

// As ScopedRegion does in Kokkos 4: the function returns while its region stays open.
namespace Kokkos::Profiling {
void open_region(const char *name) { pushRegion(name); }
}

int main(int argc, char **argv)
{
    Kokkos::initialize(argc, argv);
    {
        Kokkos::View<double *> a("a", 1000), b("b", 1000);
        double sum = 0;
        Kokkos::Profiling::open_region("time loop");
        for (int step = 0; step < 4; step++)
            Kokkos::parallel_for("fill", 1000, KOKKOS_LAMBDA(int i) {
                for (int k = 0; k < 100; k++)
                    a(i) += i;
            });
        Kokkos::parallel_reduce("add up", 1000, KOKKOS_LAMBDA(int i, double &s) { s += a(i); }, sum);
        Kokkos::Profiling::popRegion();
        Kokkos::parallel_scan("prefix", 1000, KOKKOS_LAMBDA(int i, double &s, bool) { s += a(i); });
        Kokkos::deep_copy(b, a);
        std::printf("%g\n", sum);
    }
    Kokkos::finalize();
}

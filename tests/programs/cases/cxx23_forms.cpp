// about: C++20 and C++23 syntax in heads and bodies, and functions that run outside main.
// build: g++ -O2 -std=c++23 -pthread
// visits: halve = 2
// visits: fold = 1
// visits: operator[] = 1
// visits: operator<=> = 1
// visits: operator new = 1
// visits: operator delete = 1
// visits: get = 2
// visits: Mixed = 1
// visits: Local = 1
// visits: inside = 1
// visits: deep = 1
// visits: pick = 3
// visits: generic = 2
// visits: bare = 1
// visits: factorial = 4
// visits: Global = 1
// visits: ~Global = 1
// visits: PerThread = 2
// visits: ~PerThread = 2
// visits: words = 1
// visits: member_pointer = 1
// visits: guarded = 1
// visits: c_linkage = 1
// visits: raw = 1
// visits: clone = 1
// visits: compared = 1
// visits: reference = 1
// visits: in_union = 1
// visits: after_bits = 1
// visits: area = 1
// visits: size_of = 1
// path: main > catcher > thrower = 1
#include <compare>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <type_traits>
#include <utility>
template <class T> concept Small = requires(T t) { { t + 1 } -> std::convertible_to<int>; };
auto halve(std::integral auto x) { return x / 2; }
template <class T> requires Small<T> && (!std::integral<T>) T halve(T x) noexcept(noexcept(x / 2)) { return x / 2; }
template <class... T> decltype(auto) fold(T &&...x) requires(sizeof...(T) > 1) { return (x + ... + 0); }
struct Grid {
    int v = 1'000;
    int operator[](int i, int j) const { return v + i * j; }
    std::strong_ordering operator<=>(const Grid &o) const { return v <=> o.v; }
    bool operator==(const Grid &) const = default;
    static void *operator new(std::size_t n) { return std::malloc(n); }
    static void operator delete(void *p) noexcept { std::free(p); }
    int get() const & { return 1; }
    int get() && { return 2; }
};
enum class Side { left, right };
struct A { int a; };
struct B { int b; };
template <class... T> struct Mixed : T... {
    explicit(sizeof...(T) > 1) Mixed(T... t) : T{t}..., n{[] { return 3; }()} {}
    int n;
};
template <class... T> Mixed(T...) -> Mixed<T...>;
namespace a::inline b::c { template <class T> struct O { template <int N> struct I { template <class U> static int deep(U); }; }; }
template <class T> template <int N> template <class U> int a::c::O<T>::I<N>::deep(U) { return N >> 1; }
template <int N, std::enable_if_t<(N > 1), int> = 0> int pick() { return 1; }
template <int N, std::enable_if_t<N < 1, int> = 0> int pick() { return 2; }
template <int N, typename std::enable_if<N == 1, A>::type * = nullptr> auto pick() -> decltype(A{N}.a) { if consteval { return 0; } else { return 3; } }
struct Global { Global() { std::puts(__PRETTY_FUNCTION__); } ~Global() { std::puts(__func__); } } global;
struct PerThread { int n; PerThread() : n(1) {} ~PerThread() { n = 0; } };
thread_local PerThread per_thread;
bool words(const int bitand x, int and y) { return x and not y; }
int A::*member_pointer(int (Grid::*)() &&) { return &A::a; }
int guarded(int x) try { throw x; } catch (int e) { return e; } catch (...) { return -1; }
extern "C" { [[gnu::noinline]] int c_linkage(int = A{2}.a) { return 4; } }
const char *raw() { return R"x(}
#pragma omp parallel
# 3 "other.c" 1 3
)" {)x"; }
struct Base { virtual Base *clone() const = 0; virtual ~Base() = default; };
struct Derived final : Base { auto clone() const -> Derived * override final { return new Derived{}; } };
template <bool V = (1 > 2), class T = std::pair<int, std::pair<int, int>>> int compared(T = {}) { return V; }
int (&reference(int (&x)[2]))[2] { return x; }
union U { int i; int in_union() const volatile { return i; } };
struct alignas(16) Bits { unsigned x : 3 {1}; unsigned : 0; int after_bits() { return x; } };
template <class T> struct Shape { friend int area(Shape) { return sizeof(T); } };
template <class T> int size_of();
template <> int size_of<int[3]>() { return 3; }
[[noreturn]] void thrower() { throw 1; }
int catcher() noexcept { try { thrower(); } catch (int e) { return e; } }
int main()
{
    struct Local { Local() {} int inside() { using enum Side; return int(right); } } local;
    auto generic = [k = 1]<class T>(T x) mutable noexcept -> T { return x + k++; };
    auto bare = [&] mutable { return local.inside(); };
    auto factorial = [](auto &self, int n) -> int { return n ? n * self(self, n - 1) : 1; };
    auto *grid = new Grid;
    std::printf("%d %g %d %d %d\n", halve(5), halve(5.0), fold(1, 2), (*grid)[2, 3], *grid < Grid{.v = 2});
    std::printf("%d %d\n", grid->get() + Grid{}.get(), Mixed{A{1}, B{2}}.n);
    delete grid;
    int first = generic(1), two[2] = {1, 2};
    std::printf("%d %g %d %d %d\n", first, generic(1.5), bare(), factorial(factorial, 3), a::c::O<int>::I<4>::deep(1));
    std::jthread([] { per_thread.n++; }).join();
    std::printf("%d %d %d %d\n", pick<0>() + pick<1>() + pick<2>(), per_thread.n, words(1, 0), A{7}.*member_pointer(nullptr));
    auto [x, y] = reference(two);
    delete Derived{}.clone();
    std::printf("%d %d %s %d %d %d\n", guarded(2), c_linkage(), raw(), __LINE__, compared(), x + y);
    std::printf("%d %d %d %d %d\n", U{1}.in_union(), Bits{}.after_bits(), area(Shape<int>{}), size_of<int[3]>(), catcher());
}

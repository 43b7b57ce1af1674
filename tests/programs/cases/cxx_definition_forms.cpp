// about: Members, operators, function-try-blocks and declarators that the grammar misreads all get their probes.
// build: g++ -O2 -std=c++20 -Wall -Wextra -Wold-style-cast -Wzero-as-null-pointer-constant -Werror
// visits: Grid = 2
// visits: ~Grid = 1
// visits: operator() = 1
// visits: operator[] = 1
// visits: operator bool = 1
// visits: operator const char* = 1
// visits: operator<< = 1
// visits: operator<=> = 1
// visits: operator""_km = 1
// visits: operator new[] = 1
// visits: read_member = 1
// visits: member_of = 1
// visits: with_default = 1
// visits: guarded = 1
// visits: convert = 2
// visits: special = 1
// visits: constrained = 1
// visits: local_get = 1
// visits: from_c = 1
// visits: raw_text = 1
// visits: pointers = 1
// visits: moved = 1
// visits: Many = 1
// visits: accumulate = 3
// path: main > guarded > note = 1
// path: main > accumulate > note = 3
#include <compare>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

static int notes;
static int note(int v) { return notes += v; }

namespace outer::inner {
class alignas(16) Grid final {
    int cells[2], size;

public:
    explicit Grid(int n) try : cells{ n, n + 1 }, size{ n } {
        if (n < 0)
            throw n;
    } catch (int) {
        note(1);
    }
    ~Grid();
    int operator()(int i, int = 0) const & noexcept { return cells[i]; }
    int &operator[](int i) { return cells[i]; }
    explicit operator bool() const { return size > 0; }
    operator const char *() const;
    auto moved() && -> int { return size; }
    std::strong_ordering operator<=>(const Grid &other) const { return size <=> other.size; }
    friend int operator<<(const Grid &grid, long by) { return grid.size << by; }
};
Grid::~Grid() { note(2); }
Grid::operator const char *() const { return "grid"; }
}

struct Point {
    int x, y;
    static void *operator new[](std::size_t size) { return std::malloc(size); }
    static void operator delete[](void *block) { std::free(block); }
};

static long double operator""_km(long double v) { return v * 1'000; }
static int read_member(const Point *p, int Point::*member) { return p->*member + Point{}.*member; }
static int Point::*member_of(bool first) { return first ? &Point::x : &Point::y; }
static int with_default(const std::map<int, int> &m = std::map<int, int>(), std::vector<int> v = {}) { return m.size() + v.size(); }

static int guarded() try {
    throw 1;
} catch (int v) {
    return note(v);
}

template <class T> struct Box {
    T value;
    template <class U> U convert() const;
};
template <class T> template <class U> U Box<T>::convert() const { return static_cast<U>(value); }
template struct Box<long>;
extern template struct Box<char>;

template <class T> int special(T) { return 0; }
template <> int special<char>(char) { return 1; }
template <class T> T constrained(T v) requires requires(T t) { t + t; } { return v + v; }

namespace outer {
template <class T> struct Failing { Failing(); };
template <class T> Failing<T>::Failing() try { throw 4; } catch (int) { note(3); }
}

struct A { int a; };
struct B { int b; };
template <class... Bases> struct Many : Bases... { Many() : Bases{ 1 }... { note(1); } };

extern "C" {
static int from_c(void) { return 3; }
}
static const char *raw_text() { return R"x(} )" {
# 1 "elsewhere" 1 3
)x"; }
static int pointers(int n) { int **p = new int *[n]{}; int none = !p[0]; delete[] p; return none; }

int main()
{
    using outer::inner::Grid;
    struct Local { static int local_get() { return 9; } };
    int sum = 0;
    try {
        Grid grid(2);
        sum += grid(0) + grid[1] + static_cast<bool>(grid) + (grid << 2L) + std::is_eq(grid <=> grid);
        std::puts(grid);
        sum += static_cast<Grid &&>(grid).moved();
        Grid broken(-1);
    } catch (int v) {
        sum += v;
    }
    try {
        outer::Failing<int>();
    } catch (int v) {
        sum += v;
    }
    Point *points = new Point[2]{ { 1, 2 }, { 3, 4 } };
    sum += read_member(points, member_of(false)) + with_default() + guarded() + static_cast<int>(1.5_km);
    delete[] points;
    sum += Box<int>{ 2 }.convert<long>() + Box<long>{ 3 }.convert<int>() + special('c') + constrained(4);
    sum += Many<A, B>().b + Local::local_get() + from_c() + pointers(2);
    auto accumulate = [&sum](int v) { sum += note(v); };
    for (int v = 0; v < 3; v++)
        accumulate(v);
    std::printf("%s %d %d\n", raw_text(), sum, notes);
}

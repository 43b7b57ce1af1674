// about: Constructs with the rarer clauses, in templates and members, in awkward places.
// build: g++ -O2 -std=c++20 -fopenmp
// visits: omp parallel = 27
// visits: omp task = 11
// visits: omp taskloop = 3
// visits: omp taskgroup = 1
// visits: omp masked = 2
// visits: omp ordered = 12
// visits: omp teams = 1
// visits: omp target = 1
// visits: omp section = 2
// visits: omp scope = 2
#include <cstdio>
#include <omp.h>
#include <vector>
struct Pair { int a = 0; };
#pragma omp declare reduction(join : Pair : omp_out.a += omp_in.a) initializer(omp_priv = Pair())
static int calls, tp = 5;
#pragma omp threadprivate(tp)
static int next(int n) { calls = calls * 10 + n; return n; }
template <class T, int N> struct Field {
    std::vector<T> v = std::vector<T>(8, 1);
    T total = 0;
    Field() {
#pragma omp parallel for reduction(+ : total) schedule(nonmonotonic : dynamic, N) if (parallel : N > 1)
        for (auto &x : v) total += x;
    }
    T sum() const {
        T s[2] = {};
#pragma omp parallel for simd reduction(+ : s[:2]) collapse(2) simdlen(4) if (simd : true)
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 4; j++) s[i] += v[j];
        return s[0] + s[1];
    }
};
static void orphan(int &r) {
#pragma omp scope reduction(+ : r)
    r++;
}
int main()
{
    Field<int, 2> f;
    Pair p;
    int last = 0, lin = 0, r = 0, a[5] = {1}, x = 0, y = 0, i;
#pragma omp parallel for reduction(join : p), lastprivate(conditional : last) linear(lin : 2) copyin(tp) num_threads(next(2)) proc_bind(close)
    for (auto it = f.v.begin(); it != f.v.end(); ++it) { p.a += tp; if (it - f.v.begin() == 3) last = lin; lin += 2; }
#pragma omp parallel for ordered(1) firstprivate(x) lastprivate(x, i) schedule(static, next(1))
    for (i = 1; i < next(5); i++) {
#pragma omp ordered depend(sink : i - 1)
        a[i] = a[i - 1] + 1; x = i;
#pragma omp ordered depend(source)
    }
#pragma omp parallel for ordered default(firstprivate) shared(y)
    for (int k = 0; k < 4; k++)
#pragma omp ordered
        y = y * 2 + k + x;
#pragma omp parallel
    orphan(r);
#pragma omp parallel for reduction(task, + : r)
    for (int k = 0; k < 4; k++) {
#pragma omp task in_reduction(+ : r)
        r += k;
    }
#pragma omp parallel masked filter(1)
    {
        omp_event_handle_t e;
        omp_depend_t d;
#pragma omp depobj(d) depend(inout : x)
#pragma omp task detach(e) depend(depobj : d) shared(x)
        { x++; omp_fulfill_event(e); }
#pragma omp task depend(iterator(k = 0 : 2), in : a[k]) depend(mutexinoutset : x) shared(x) priority(1) final(true) mergeable
        x *= 2;
#pragma omp taskwait depend(in : x)
#pragma omp taskgroup task_reduction(+ : y)
        for (int k = 0; k < 5; k++)
#pragma omp task in_reduction(+ : y) untied if (k % 2)
            switch (k) { case 1: y++; break; default: y += 2; }
    }
#pragma omp parallel masked taskloop simd reduction(+ : r) grainsize(strict : 2) lastprivate(i)
    for (i = 0; i < 8; i++) r += i;
#pragma omp parallel master taskloop num_tasks(2) collapse(2) shared(a) default(none)
    for (int k = 0; k < 2; k++) for (int l = k; l < 2; l++) { if (l == 0) continue; a[k] += l; }
#pragma omp parallel sections lastprivate(last) allocate(last) reduction(max : y)
    {
        y = 1000;
#pragma omp section
        last = 9;
    }
#pragma omp parallel loop bind(parallel) reduction(+ : r) order(concurrent)
    for (int k = 0; k < 4; k++) r += k;
#pragma omp teams num_teams(1) thread_limit(2) reduction(+ : r)
#pragma omp distribute
    for (int k = 0; k < 1; k++)
#pragma omp parallel num_threads(2)
#pragma omp atomic hint(omp_sync_hint_contended) seq_cst
        r++;
#pragma omp target teams distribute parallel for map(tofrom : a) nowait
    for (int k = 0; k < 5; k++) a[k]++;
#pragma omp taskwait
    if (r)
#pragma omp parallel if (false)
#pragma omp taskloop nogroup shared(x)
        for (int k = 0; k < 1; k++) if (k) x = 0; else x++;
    else
        x = -1;
    std::printf("%d %d %d %d %d %d %d %d %d %d\n", f.total + f.sum(), p.a, last, lin, r, a[0] + a[4], x, y, i, _OPENMP);
}

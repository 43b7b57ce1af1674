// heavy takes 50%, medium 30% and light 20%: a method, a template behind std::function, and an inlined function.
#include <cstdlib>
#include <functional>

#include "burn.h"

namespace model {
struct Grid {
    double unit;
    APART void heavy(int parts) const { burn(parts * unit); }
};

template <class Number> APART void medium(Number seconds) { burn(seconds); }

inline __attribute__((always_inline)) void light(double seconds) { burn(seconds); }
}

int main(int, char **words)
{
    model::Grid grid{std::atof(words[1]) / 10};
    std::function<void()> later = [&] { model::medium(3 * grid.unit); };
    grid.heavy(5);
    later();
    model::light(2 * grid.unit);
}

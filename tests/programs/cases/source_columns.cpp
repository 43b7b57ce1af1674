// about: A program can read the column of a call, even on a line that gets a probe.
// build: g++ -O2 -std=c++20
// visits: column = 2
#include <cstdio>
#include <source_location>

static int column(std::source_location at = std::source_location::current()) { return at.column(); }
static int first() { return column(); } static int second() { return column(); }

int main() { std::printf("%d %d\n", first(), second()); }

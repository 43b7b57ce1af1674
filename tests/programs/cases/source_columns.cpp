// about: A program can read the line and column of a call, even after a probe, blanks or a macro.
// build: g++ -O2 -std=c++20
// visits: column = 8
#include <cstdio>
#include <source_location>

static int column(std::source_location at = std::source_location::current()) { return 100 * at.line() + at.column(); }
static int first() { return column(); } static int second() { return column(); }

#define WIDE (1 + 2 + 3 + 4 + 5)
#define TWICE(x) column() + x + x
#define NOTHING

int main()
{
	int   after_blanks   =   column( );   /* and a comment */   int after_comment = column();
    NOTHING int after_macro = WIDE + column() + WIDE * TWICE(
        1) + column();
    after_blanks+=column();after_macro<<=1;
    std::printf("%d %d %d %d %d\n", first(), second(), after_blanks, after_comment, after_macro);
}

// Leaks through each kind of `new`, beside containers, streams and exceptions that leak nothing.
#include <iostream>
#include <map>
#include <new>
#include <string>

struct alignas(128) Wide {
    char bytes[256];
};

static std::map<int, std::string> table;

void lose()
{
    new int[100];
    new double;
    new (std::nothrow) char[33];
    new Wide;
    delete new Wide;
    delete[] new int[7];
}

int main(int argc, char **)
{
    for (int i = 0; i < 100; i++)
        table[i] = std::string(50, 'x');
    lose();
    if (argc == 1)
        return 0; // Valgrind cannot throw from `new`
    try {
        volatile std::size_t too_much = std::size_t(1) << 62;
        new char[too_much];
    } catch (const std::bad_alloc &) {
        std::cout << "caught" << std::endl;
    }
}

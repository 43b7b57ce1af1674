// Sorts, formats and allocates: stacks of changing depth, through the C and C++ libraries.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

int main(int, char **words)
{
    std::mt19937 random;
    std::size_t distinct = 0;
    for (int round = std::atoi(words[1]); round > 0; round--) {
        std::vector<std::string> texts(100000);
        for (auto &text : texts)
            text = std::to_string(random() % 50000 * 1.5);
        std::stable_sort(texts.begin(), texts.end());
        std::map<std::string, int> counts;
        for (const auto &text : texts)
            counts[text]++;
        distinct += counts.size();
    }
    std::printf("%zu\n", distinct);
}

namespace field {
constexpr int n = 512;
using Row = std::array<double, n>;

struct Particle { float position[3]; };

class Grid {
    std::vector<std::vector<double>> rows;
    std::array<Row, n> block;
    std::vector<std::complex<double>> waves;
    std::map<int, int> counts;
    const int width = 4; int height() const { return 2; }
    void sweep(std::vector<Particle> &particles);
};

void Grid::sweep(std::vector<Particle> &particles)
{
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t j = i; j < rows[i].size(); ++j) {
            rows[j][i] = this->block[j][i] + waves[static_cast<std::size_t>(j) * n].real();
            counts[j] += particles[j].position[i] + waves[j * width].imag() + named["secret"][j * height()];
        }
    }
}
}

template <class T> inline T total(const std::vector<T> &values, const std::vector<int> &chosen)
{
    T sum{};
    for (const int k : chosen) {
        auto add = [&](int n) {
            for (int i = 0; i < n; i++)
                sum += values[i];
        };
        add(values[k]);
    }
    for (auto &[key, value] : table())
        sum += value;
    return sum;
}

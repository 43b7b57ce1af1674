/* Each thread makes and destroys a private copy, outside the probes of the region's body. */
#include <unistd.h>
struct Table {
    Table()
    {
    }
    Table(const Table &)
    {
        usleep(100000);
    }
    ~Table()
    {
        usleep(50000);
    }
};
int main()
{
    Table table;
#pragma omp parallel firstprivate(table) num_threads(2)
    usleep(1000);
}

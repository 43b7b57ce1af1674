#include "total.h"

void sweep_(void);
double u[300][300];

int main(void)
{
    for (int i = 0; i < 300; i++)
        for (int j = 0; j < 300; j++)
            u[j][i] = i + j;
    sweep_();
    return total(u[1], 2) != 3;
}

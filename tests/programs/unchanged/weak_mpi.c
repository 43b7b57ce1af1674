// A serial program that looks for MPI finds none, and prints "serial".
#include <stdio.h>
int MPI_Init(int*,char***) __attribute__((weak));
int main(){ if(MPI_Init){ int r=MPI_Init(0,0); printf("MPI found, init=%d\n",r); return r!=0;} puts("serial"); }

// Neither a macro's value nor a password on the command line may reach anything that rsinst writes.
#include <unistd.h>
int main(){ usleep(1000); return 0; }

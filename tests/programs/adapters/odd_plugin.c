/* With -DPLUGIN, a plug-in that depends on libodd; otherwise a program that loads it twice, out of the global scope. */
#include <dlfcn.h>
#include "odd.h"

#ifdef PLUGIN
int plugin(int x) { return odd_by_typedef(x) + 1; }
#else
int main(void)
{
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        void *handle = dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL);
        sum += ((int (*)(int))dlsym(handle, "plugin"))(3);
        dlclose(handle);
    }
    return sum != 14;
}
#endif

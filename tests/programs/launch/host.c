/* Runs the `main` of each shared library that it is given, as an interpreter runs its extensions. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
        if (!library)
            return puts(dlerror());
        if (((int (*)(void))dlsym(library, "main"))())
            return 1;
    }
    return 0;
}

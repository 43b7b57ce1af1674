/* A plug-in that is opened with RTLD_DEEPBIND frees the host's blocks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#ifdef PLUGIN
void consume(void *block) { free(block); }
#else
int main(void) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND);
    void (*consume)(void *) = (void (*)(void *))dlsym(plugin, "consume");
    void *blocks[4];
    for (int i = 0; i < 4; i++) blocks[i] = malloc(100000);
    for (int i = 0; i < 4; i++) consume(blocks[i]);
    return dlclose(plugin);
}
#endif

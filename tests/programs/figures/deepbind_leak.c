/* A plug-in that is opened with RTLD_DEEPBIND frees the host's blocks, and leaks one of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#ifdef PLUGIN
void consume(void *block) { free(block); }
void *lost;
__attribute__((constructor)) static void start(void) { lost = malloc(777); }
#else
int main(void) {
    void *plugin = dlopen("plugin.so", RTLD_LAZY | RTLD_DEEPBIND);
    void (*consume)(void *) = (void (*)(void *))dlsym(plugin, "consume");
    void *blocks[4];
    for (int i = 0; i < 4; i++) blocks[i] = malloc(100000);
    for (int i = 0; i < 4; i++) consume(blocks[i]);
    return dlclose(plugin);
}
#endif

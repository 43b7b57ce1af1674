/* A user's own tool for Kokkos, which prints what it is told. */
#include <stdint.h>
#include <stdio.h>

struct space { char name[64]; };
static uint64_t kernels;

void kokkosp_init_library(int position, uint64_t version, uint32_t count, void *devices) { puts("init"); }
void kokkosp_finalize_library(void) { puts("finalize"); }
void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id) { *id = ++kernels; puts(name); }
void kokkosp_end_parallel_for(uint64_t id) { printf("end %lu\n", id); }
void kokkosp_push_profile_region(const char *name) { puts(name); }
void kokkosp_allocate_data(struct space space, const char *name, const void *data, uint64_t size)
{
    printf("%s %s %lu\n", space.name, name, size);
}

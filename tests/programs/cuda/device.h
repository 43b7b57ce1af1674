/* A make-believe device for machines without a GPU. driver.c is its libcuda, and cupti.c its CUPTI. */
#include <stddef.h>
#include <stdint.h>

enum { TO_DEVICE, FROM_DEVICE, ON_DEVICE, TO_PEER, FILL, KERNEL };

struct work {
    int what;
    const char *name;
    uint64_t bytes, nanoseconds; /* without nanoseconds it never finishes */
    unsigned stream;
};

/* Makes a call of the runtime, which calls the driver, which gives the device this work. */
void cudaLaunchKernel(struct work work);
void cudaMemcpy(struct work work);
void cudaGraphLaunch(int count, const struct work *works);
void cudaEventQuery(void);
void cudaDeviceSynchronize(void);
/* A call of the driver alone, which has no launch in its name. */
void load_module(struct work work);

struct tool {
    void (*call)(int is_driver, unsigned id, const char *name, int is_exit, unsigned correlation);
    void (*context)(void);
    void (*work)(struct work work, unsigned correlation);
};

extern struct tool tool;

/* What the POSIX and stdio stand-ins share: a measured call, and the files behind descriptors. */
#ifndef RSINST_IO_H
#define RSINST_IO_H

#include "adapters/interpose/interpose.h"
#include "adapters/interpose/records.h"

#pragma GCC visibility push(hidden)

#define TRANSFER_SITE(name) RSINST_RECORD("io", "file%20io", name, "")
#define METADATA_SITE(name) RSINST_RECORD("io", "file%20io%20metadata", name, "")

/* No descriptor, or none yet. */
enum { NO_DESCRIPTOR = -1 };

/* Which descriptor a thread's call is for, and where in the stack that call lies. */
struct pending {
    const struct call *call;
    int descriptor;
};

struct call {
    struct visit visit;
    struct rsinst_node *mpi_call;
    struct file *file;
    struct pending outer;
    uint64_t start;
    uint16_t interface;
    bool is_recorded;
};

/* Begins a call that reads or writes, or does something else to a file. `interface` is a FILE_BY flag. */
void rsinst_io_begin(struct call *call, rsinst_site *site, int descriptor, uint16_t interface);
void rsinst_io_end(struct call *call, enum operation operation, uint64_t bytes);

/* The same for a call that closes or replaces the descriptor. */
void rsinst_io_begin_close(struct call *call, rsinst_site *site, int descriptor, uint16_t interface);
void rsinst_io_end_close(struct call *call, int descriptor);

/* Ends a call that has opened this descriptor, or has failed if it is negative. */
void rsinst_io_end_open(struct call *call, int descriptor);

/* Ends a call that wrote what it read from `source`. */
void rsinst_io_end_copy(struct call *call, int source, uint64_t bytes);

/* The file behind a descriptor, or null. The first asks the kernel about one that it does not know. */
struct file *rsinst_file_of(int descriptor);
struct file *rsinst_file_if_known(int descriptor);

/* These descriptors no longer mean what they did. */
void rsinst_forget_descriptors(unsigned first, unsigned last);

/* `copy` now means what `original` does. */
void rsinst_copy_descriptor(int original, int copy);

/* The file's record in this process's image, or null. */
struct file_record *rsinst_file_record(struct file *file);

#pragma GCC visibility pop

#endif

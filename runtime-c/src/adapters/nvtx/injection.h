/* NVTX's injection interface. Each executable or library with NVIDIA's header in it has an instance of NVTX, which at
 * its first call looks for a tool, and lets that fill its tables of functions. */
#ifndef RSINST_NVTX_INJECTION_H
#define RSINST_NVTX_INJECTION_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* It names a tool's library, which an instance prefers to a tool that is linked in. */
#define NVTX_VARIABLE (sizeof(void *) == 8 ? "NVTX_INJECTION64_PATH" : "NVTX_INJECTION32_PATH")

typedef const void *nvtx_exports(uint32_t table);
typedef int nvtx_tool(nvtx_exports *exports);

/* Becomes an instance's tool. Returns 0 if the process is not measured. */
nvtx_tool rsinst_nvtx_attach;

/* Whether the variable names a tool. Warns if that is not `rsinst run`'s. */
bool rsinst_nvtx_has_named_tool(void);

#pragma GCC visibility pop

#endif

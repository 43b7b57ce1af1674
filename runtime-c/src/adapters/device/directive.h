/* The regions of directives that give a device work. Their sources are often compiled without probes, so the stack says
 * who has met them, and at which line. */
#ifndef RSINST_DEVICE_DIRECTIVE_H
#define RSINST_DEVICE_DIRECTIVE_H

#include "rsinst_regions.h"
#include "rsinst_stack.h"
#include "rsinst_text.h"

/* Only for a function that the program or its library has called, whose own frame is left out. A shared library may be
 * unloaded, and so cannot walk stacks. */
#ifdef RSINST_SHARED
#define ENTER_DIRECTIVE(site) link_with_rsinst_enter(site)
#define EXIT_DIRECTIVE(node) ((node) ? link_with_rsinst_exit(node) : (void)0)
#else
#define ENTER_DIRECTIVE(site) rsinst_enter_from_callers_stack(site)
#define EXIT_DIRECTIVE(node) rsinst_exit_from_stack(node)
#endif

/* Whether the thread's innermost open region has this kind and role. */
#define IS_IN(kind, role) rsinst_is_in("@rsinst1|" kind "|" role "|")

static inline bool rsinst_is_in(const char *start_of_record)
{
    const struct rsinst_node *node = rsinst_current();
    return node && rsinst_after(rsinst_region_of(node)->text, start_of_record);
}

#endif

/* Names this library as Kokkos's tool before the program starts. The user's own moves to RSINST_KOKKOS_TOOL. */
#include <dlfcn.h>

#include "rsinst_process.h"
#include "rsinst_system.h"
#include "rsinst_text.h"

#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"

/* bash has a setenv of its own, which must not run before its main. */
static void set_variable(const char *name, const char *value)
{
    int (*set)(const char *, const char *, int);
    if ((*(void **)&set = dlsym(RTLD_NEXT, "setenv")))
        set(name, value, true);
}

static void take_variable(const char *name, const char *own_path)
{
    const char *tool = rsinst_variable(name);
    if (tool && !rsinst_equal(rsinst_after_last(tool, '/'), rsinst_after_last(own_path, '/')))
        set_variable("RSINST_KOKKOS_TOOL", tool);
    set_variable(name, own_path);
}

/* Kokkos ends a program whose argument and variable name different tools. */
static bool names_a_tool(char **arguments)
{
    for (; *arguments; arguments++)
        if (rsinst_after(*arguments, "--kokkos-tools-lib"))
            return true;
    return false;
}

/* RSINST_KOKKOS_VARIABLE is the one that the program's Kokkos prefers, or `both`. glibc passes the arguments. */
__attribute__((constructor(102))) static void enrol(int count, char **arguments)
{
    static const char anchor;
    const char *preferred = rsinst_setting(SETTING_KOKKOS_VARIABLE);
    Dl_info self;
    if (!preferred || !rsinst_measuring() || !dladdr(&anchor, &self))
        return;
    if (count > 0 && names_a_tool(arguments)) {
        WARN("Kokkos loads only the tool on its command line; name that in ",
             rsinst_equal(preferred, OLD_VARIABLE) ? OLD_VARIABLE : NEW_VARIABLE,
             " instead, and rsinst will measure too");
        return;
    }
    int saved = errno;
    if (!rsinst_equal(preferred, NEW_VARIABLE) || rsinst_variable(OLD_VARIABLE))
        take_variable(OLD_VARIABLE, self.dli_fname);
    if (!rsinst_equal(preferred, OLD_VARIABLE))
        take_variable(NEW_VARIABLE, self.dli_fname);
    errno = saved;
}

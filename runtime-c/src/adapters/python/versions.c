/* Finds CPython in the process, and knows the layout of each version. The offsets are those of its headers on 64-bit
 * targets. */
#include <dlfcn.h>

#include "python.h"
#include "rsinst_text.h"

// clang-format off
static const struct layout layouts[] = {
    /*     thread   frame                     code                text */
    { 9,   24, -1,  24, 32, 104, 1,  0,  0,   112, 104, 40,   0,  48, 72},
    {10,   24, -1,  24, 32,  96, 2,  0,  0,   112, 104, 40,   0,  48, 72},
    {11,   56,  8,  48, 32,  56, 0, 68,  0,   128, 112, 72, 184,  48, 72},
    {12,   56,  0,   8,  0,  56, 0,  0, 70,   128, 112, 68, 192,  40, 56},
    {13,   72, -1,   8,  0,  56, 0,  0, 70,   128, 112, 68, 200,  40, 56},
    {14,   72, -1,   8,  0,  56, 0,  0, 74,   128, 112, 68, 208,  40, 56},
    {15,   72, -1,   8,  0,  56, 0,  0, 74,   128, 112, 68, 208,  40, 56},
};
// clang-format on

struct interpreter rsinst_python;

static void *symbol(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        (void)dlerror();
    return address;
}

static const struct layout *layout_of(const char *version)
{
    const char *digits = rsinst_after(version, "3.");
    uint64_t minor = digits ? rsinst_parse_number(&digits, 10) : 0;
    /* Only the free-threaded and the debug build have these, and their objects differ. */
    if (symbol("_Py_MergeZeroLocalRefcount") || symbol("_Py_NegativeRefcount"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}

static void warn_of(const char *version)
{
    char buffer[32];
    struct text number = TEXT_IN(buffer);
    for (; *version && *version != ' '; version++)
        rsinst_append_bytes(&number, version, 1);
    WARN("this Python ", buffer, " is not supported, only the standard builds of CPython 3.9 to 3.15; ",
         "the report shows the interpreter's C functions");
}

bool rsinst_find_python(void)
{
    const char *(*version)(void) = (const char *(*)(void))symbol("Py_GetVersion");
    if (!version)
        return false;
    struct interpreter python = {
        .layout = layout_of(version()),
        /* An executable may have stubs for the functions, and copies of the objects, but not this text. */
        .extent = rsinst_extent_around((uintptr_t)version()),
        .evaluator = (uintptr_t)symbol("_PyEval_EvalFrameDefault"),
        .code_type = (uintptr_t)symbol("PyCode_Type"),
        .text_type = (uintptr_t)symbol("PyUnicode_Type"),
        .thread_state = (void *(*)(void))symbol("PyGILState_GetThisThreadState"),
        .line_at = (int (*)(const void *, int))symbol("PyCode_Addr2Line"),
    };
    if (!python.layout || !python.evaluator || !python.code_type || !python.text_type || !python.thread_state ||
        !python.line_at) {
        warn_of(version());
        return false;
    }
    rsinst_python = python;
    return true;
}

/* The runtime's side of the annotation headers. Programs use rsinst.h or another tool's macros instead. */
#ifndef RSINST_ENTRIES_H
#define RSINST_ENTRIES_H

#ifdef __cplusplus
#define RSINST_ENTRY_ extern "C" __attribute__((__nothrow__))
#else
#define RSINST_ENTRY_ extern __attribute__((__nothrow__))
#endif

/* A region's type is a sum of these. */
#define RSINST_FUNCTION_ 1
#define RSINST_LOOP_ 2
#define RSINST_DYNAMIC_ 4
#define RSINST_PHASE_ 8

/* A handle starts as null. A named region is one region wherever it begins. */
RSINST_ENTRY_ void link_with_rsinst_user_init(void **, const char *, int, const char *, int);
RSINST_ENTRY_ void link_with_rsinst_user_enter(void *const *);
RSINST_ENTRY_ void link_with_rsinst_user_begin(void **, const char *, int, const char *, int);
RSINST_ENTRY_ void link_with_rsinst_user_end(void *const *, const char *, int);
RSINST_ENTRY_ void *link_with_rsinst_user_named(const char *, int, const char *, int);
RSINST_ENTRY_ void link_with_rsinst_user_begin_named(const char *, int, const char *, int);
RSINST_ENTRY_ void link_with_rsinst_user_end_named(const char *, const char *, int);
RSINST_ENTRY_ void *link_with_rsinst_user_begin_scope(const char *, int, const char *, int);
RSINST_ENTRY_ void *link_with_rsinst_user_enter_scope(void *);
RSINST_ENTRY_ void link_with_rsinst_user_end_scope(void **);

/* A pop ends the region, which may be null, that this thread last pushed for the same owner; it says whether there was
 * one. An owner is the address of a region, or one of these. */
#define RSINST_TAU_TIMERS_ 2
#define RSINST_CALIPER_LOOPS_ 3
RSINST_ENTRY_ void link_with_rsinst_user_push(__UINT64_TYPE__, void *);
RSINST_ENTRY_ int link_with_rsinst_user_pop(__UINT64_TYPE__);

/* Regions under numbers of the program's choice. */
RSINST_ENTRY_ void link_with_rsinst_user_map(__UINT64_TYPE__, void *);
RSINST_ENTRY_ void *link_with_rsinst_user_mapped(__UINT64_TYPE__);

RSINST_ENTRY_ void link_with_rsinst_user_parameter_int64(const char *, __INT64_TYPE__);
RSINST_ENTRY_ void link_with_rsinst_user_parameter_uint64(const char *, __UINT64_TYPE__);
RSINST_ENTRY_ void link_with_rsinst_user_parameter_text(const char *, const char *);

/* Name, unit, type (0 signed, 1 unsigned, 2 double), and whether values belong to call paths. */
RSINST_ENTRY_ void *link_with_rsinst_user_metric(const char *, const char *, int, int);
RSINST_ENTRY_ void link_with_rsinst_user_add_int64(void *, __INT64_TYPE__);
RSINST_ENTRY_ void link_with_rsinst_user_add_uint64(void *, __UINT64_TYPE__);
RSINST_ENTRY_ void link_with_rsinst_user_add_double(void *, double);
RSINST_ENTRY_ void link_with_rsinst_user_metadata(const char *, const char *);

RSINST_ENTRY_ void link_with_rsinst_user_pause(const char *, int);
RSINST_ENTRY_ void link_with_rsinst_user_resume(void);
RSINST_ENTRY_ int link_with_rsinst_user_is_recording(void);

/* In C++ a name may also be a std::string. */
#ifdef __cplusplus
extern "C++" {
static inline __attribute__((__unused__)) const char *rsinst_text_(const char *text)
{
    return text;
}
static inline __attribute__((__unused__)) const char *rsinst_text_(char *text)
{
    return text;
}
template <class String> static inline const char *rsinst_text_(const String &text)
{
    return text.c_str();
}
}
#define RSINST_TEXT_(text) rsinst_text_(text)
#else
#define RSINST_TEXT_(text) (text)
#endif

#define RSINST_HERE_ __FILE__, __LINE__
#define RSINST_JOIN_(a, b) a##b
#define RSINST_UNIQUE_(start, line) RSINST_JOIN_(start, line)
#define RSINST_HANDLE_(handle) static void *handle __attribute__((__unused__))

#define RSINST_NAMED_(name, type) link_with_rsinst_user_named(RSINST_TEXT_(name), type, RSINST_HERE_)
#define RSINST_BEGIN_(name, type) link_with_rsinst_user_begin_named(RSINST_TEXT_(name), type, RSINST_HERE_)
#define RSINST_END_(name) link_with_rsinst_user_end_named(RSINST_TEXT_(name), RSINST_HERE_)
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define RSINST_UNTIL_BLOCK_ENDS_(variable)                                                                             \
    void *variable __attribute__((__cleanup__(link_with_rsinst_user_end_scope), __unused__))
#define RSINST_SCOPE_IN_(variable, name, type)                                                                         \
    RSINST_UNTIL_BLOCK_ENDS_(variable) = link_with_rsinst_user_begin_scope(RSINST_TEXT_(name), type, RSINST_HERE_)
#define RSINST_SCOPE_(name, type) RSINST_SCOPE_IN_(RSINST_UNIQUE_(rsinst_scope_, __LINE__), name, type)
/* NOLINTEND(bugprone-macro-parentheses) */
#define RSINST_EVENT_(name) link_with_rsinst_user_metric(RSINST_TEXT_(name), "", 2, 1)

#endif

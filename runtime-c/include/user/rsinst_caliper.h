/* Caliper's annotations, recorded by rsinst. They do nothing unless built with `rsinst -user`. */
#ifndef RSINST_CALIPER_H
#define RSINST_CALIPER_H

#include <stddef.h>
#include <stdint.h>

#ifdef RSINST_USER
#include "rsinst_entries.h"
#define RSINST_CALI_(on, off) on
#else
#define RSINST_CALI_(on, off) off
#endif
#define RSINST_CALI_DO_(action) RSINST_CALI_(action, ((void)0))
#define RSINST_CALI_DECLARE_(declaration) RSINST_CALI_(declaration, struct rsinst_no_scope_)

/* Without `-user`, a name is still used, as it is with Caliper, but not evaluated. */
#define RSINST_CALI_NAMED_(name, action) RSINST_CALI_(action, ((void)sizeof(name)))

#define CALI_MARK_BEGIN(name) RSINST_CALI_NAMED_(name, RSINST_BEGIN_(name, 0))
#define CALI_MARK_END(name) RSINST_CALI_NAMED_(name, RSINST_END_(name))
#define CALI_MARK_PHASE_BEGIN(name) RSINST_CALI_NAMED_(name, RSINST_BEGIN_(name, RSINST_PHASE_))
#define CALI_MARK_PHASE_END(name) CALI_MARK_END(name)
#define CALI_MARK_COMM_REGION_BEGIN(name) CALI_MARK_BEGIN(name)
#define CALI_MARK_COMM_REGION_END(name) CALI_MARK_END(name)
#define CALI_MARK_FUNCTION_BEGIN RSINST_CALI_DO_(RSINST_BEGIN_(__func__, RSINST_FUNCTION_))
#define CALI_MARK_FUNCTION_END RSINST_CALI_DO_(RSINST_END_(__func__))
#define CALI_WRAP_STATEMENT(name, statement)                                                                           \
    CALI_MARK_BEGIN(name);                                                                                             \
    statement;                                                                                                         \
    CALI_MARK_END(name)

/* A loop is one visit of a region, and a metric counts its iterations. */
#define CALI_MARK_LOOP_BEGIN(loop, name)                                                                               \
    RSINST_CALI_NAMED_(name, link_with_rsinst_user_push(RSINST_CALIPER_LOOPS_, RSINST_NAMED_(name, RSINST_LOOP_)))
#define CALI_MARK_LOOP_END(loop) RSINST_CALI_DO_((void)link_with_rsinst_user_pop(RSINST_CALIPER_LOOPS_))
#define CALI_MARK_ITERATION_BEGIN(loop, number)                                                                        \
    ((void)sizeof(number),                                                                                             \
     RSINST_CALI_DO_(link_with_rsinst_user_add_uint64(link_with_rsinst_user_metric("iterations", "", 1, 1), 1)))
#define CALI_MARK_ITERATION_END(loop) ((void)0)

#ifdef __cplusplus
#define CALI_CXX_MARK_FUNCTION                                                                                         \
    RSINST_CALI_DECLARE_(RSINST_SCOPE_IN_(rsinst_caliper_function_, __func__, RSINST_FUNCTION_))
#define CALI_CXX_MARK_SCOPE(name) RSINST_CALI_NAMED_(name, RSINST_SCOPE_(name, 0))
#define CALI_CXX_MARK_LOOP_BEGIN(loop, name)                                                                           \
    RSINST_CALI_NAMED_(name, RSINST_SCOPE_IN_(rsinst_loop_##loop, name, RSINST_LOOP_))
#define CALI_CXX_MARK_LOOP_END(loop)                                                                                   \
    RSINST_CALI_DO_((link_with_rsinst_user_end_scope(&rsinst_loop_##loop), (void)(rsinst_loop_##loop = NULL)))
#define CALI_CXX_MARK_LOOP_ITERATION(loop, number) CALI_MARK_ITERATION_BEGIN(loop, number)
#endif

/* An attribute is the region of its name. Its texts are regions too; its numbers are not recorded. */
typedef uint64_t cali_id_t;
#define CALI_INV_ID (~(cali_id_t)0)

typedef enum {
    CALI_TYPE_INV,
    CALI_TYPE_USR,
    CALI_TYPE_INT,
    CALI_TYPE_UINT,
    CALI_TYPE_STRING,
    CALI_TYPE_ADDR,
    CALI_TYPE_DOUBLE,
    CALI_TYPE_BOOL,
    CALI_TYPE_TYPE,
    CALI_TYPE_PTR
} cali_attr_type;

typedef enum {
    CALI_ATTR_DEFAULT = 0,
    CALI_ATTR_ASVALUE = 1,
    CALI_ATTR_NOMERGE = 2,
    CALI_ATTR_SCOPE_PROCESS = 12,
    CALI_ATTR_SCOPE_THREAD = 20,
    CALI_ATTR_SCOPE_TASK = 24,
    CALI_ATTR_SKIP_EVENTS = 64,
    CALI_ATTR_HIDDEN = 128,
    CALI_ATTR_NESTED = 256,
    CALI_ATTR_GLOBAL = 512,
    CALI_ATTR_UNALIGNED = 1024,
    CALI_ATTR_AGGREGATABLE = 2048
} cali_attr_properties;

enum { CALI_FLUSH_CLEAR_BUFFERS = 1 };

#define RSINST_CALI_FUNCTION_ static __inline__ __attribute__((__unused__))
#define RSINST_CALI_REGION_(name, type) link_with_rsinst_user_named(name, type, NULL, 0)

/* NOLINTBEGIN(misc-unused-parameters) */
RSINST_CALI_FUNCTION_ void cali_begin_region(const char *name)
{
    RSINST_CALI_DO_(link_with_rsinst_user_begin_named(name, 0, NULL, 0));
}
RSINST_CALI_FUNCTION_ void cali_begin_phase(const char *name)
{
    RSINST_CALI_DO_(link_with_rsinst_user_begin_named(name, RSINST_PHASE_, NULL, 0));
}
RSINST_CALI_FUNCTION_ void cali_end_region(const char *name)
{
    RSINST_CALI_DO_(link_with_rsinst_user_end_named(name, NULL, 0));
}
#define cali_end_phase cali_end_region
#define cali_begin_comm_region cali_begin_region
#define cali_end_comm_region cali_end_region

RSINST_CALI_FUNCTION_ cali_id_t cali_find_attribute(const char *name)
{
    return RSINST_CALI_((uintptr_t)RSINST_CALI_REGION_(name, 0), 0);
}
RSINST_CALI_FUNCTION_ cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties)
{
    return cali_find_attribute(name);
}
RSINST_CALI_FUNCTION_ void cali_begin(cali_id_t attribute)
{
    RSINST_CALI_DO_(
        link_with_rsinst_user_push(attribute, attribute == CALI_INV_ID ? NULL : (void *)(uintptr_t)attribute));
}
RSINST_CALI_FUNCTION_ void cali_begin_string(cali_id_t attribute, const char *text)
{
    RSINST_CALI_DO_(link_with_rsinst_user_push(attribute, RSINST_CALI_REGION_(text, 0)));
}
RSINST_CALI_FUNCTION_ void cali_begin_double(cali_id_t attribute, double number)
{
    RSINST_CALI_DO_(link_with_rsinst_user_push(attribute, NULL));
}
RSINST_CALI_FUNCTION_ void cali_end(cali_id_t attribute)
{
    RSINST_CALI_DO_(link_with_rsinst_user_pop(attribute));
}

/* A text that is set takes the place of one that has begun. */
RSINST_CALI_FUNCTION_ void cali_set_string(cali_id_t attribute, const char *text)
{
    if (RSINST_CALI_(link_with_rsinst_user_pop(attribute), 0))
        cali_begin_string(attribute, text);
}
RSINST_CALI_FUNCTION_ void cali_set_double(cali_id_t attribute, double number)
{
}

RSINST_CALI_FUNCTION_ void cali_set_global_string_byname(const char *name, const char *text)
{
    RSINST_CALI_DO_(link_with_rsinst_user_metadata(name, text));
}
#define RSINST_CALI_GLOBAL_(type, parameter, format, value)                                                            \
    RSINST_CALI_FUNCTION_ void cali_set_global_##type##_byname(const char *name, parameter)                            \
    {                                                                                                                  \
        char text[32];                                                                                                 \
        __builtin_snprintf(text, sizeof text, format, value);                                                          \
        cali_set_global_string_byname(name, text);                                                                     \
    }
RSINST_CALI_GLOBAL_(double, double number, "%.15g", number)
RSINST_CALI_GLOBAL_(int, int number, "%d", number)
RSINST_CALI_GLOBAL_(uint, uint64_t number, "%llu", (unsigned long long)number)

/* The measurement starts by itself, and is always on disk. */
RSINST_CALI_FUNCTION_ void cali_init(void)
{
}
RSINST_CALI_FUNCTION_ int cali_is_initialized(void)
{
    return 1;
}
RSINST_CALI_FUNCTION_ void cali_flush(int options)
{
}
RSINST_CALI_FUNCTION_ void cali_config_set(const char *name, const char *value)
{
}
RSINST_CALI_FUNCTION_ void cali_config_allow_read_env(int is_allowed)
{
}
#define cali_config_preset cali_config_set
/* NOLINTEND(misc-unused-parameters) */

#define cali_begin_int cali_begin_double
#define cali_set_int cali_set_double
#define cali_begin_byname(name) cali_begin(cali_find_attribute(name))
#define cali_begin_string_byname(name, text) cali_begin_string(cali_find_attribute(name), text)
#define cali_begin_double_byname(name, number) cali_begin_double(cali_find_attribute(name), number)
#define cali_begin_int_byname(name, number) cali_begin_int(cali_find_attribute(name), number)
#define cali_set_string_byname(name, text) cali_set_string(cali_find_attribute(name), text)
#define cali_set_double_byname(name, number) cali_set_double(cali_find_attribute(name), number)
#define cali_set_int_byname(name, number) cali_set_int(cali_find_attribute(name), number)
#define cali_end_byname(name) cali_end(cali_find_attribute(name))

#ifdef __cplusplus
extern "C++" {
/* Marked-up programs count on what Caliper's header includes. */
#include <iostream>
#include <map>
#include <string>

namespace cali
{
/* Files that are built with and without `-user`, or with the real Caliper, may meet in one program. */
#define RSINST_CALI_SPACE_ RSINST_CALI_(rsinst_recorded, rsinst_accepted)
inline namespace RSINST_CALI_SPACE_
{
class ScopeAnnotation
{
    void *region_;

  public:
    explicit ScopeAnnotation(const char *name, int type = 0)
        : region_(RSINST_CALI_(link_with_rsinst_user_begin_scope(name, type, NULL, 0), NULL))
    {
    }
    ~ScopeAnnotation()
    {
        RSINST_CALI_DO_(link_with_rsinst_user_end_scope(&region_));
    }
};

struct Function : ScopeAnnotation {
    Function(const char *name) : ScopeAnnotation(name, RSINST_CALI_(RSINST_FUNCTION_, 0))
    {
    }
};

class Annotation
{
    cali_id_t attribute_;

  public:
    class Guard
    {
        cali_id_t attribute_;

      public:
        Guard(Annotation &annotation) : attribute_(annotation.attribute_)
        {
        }
        ~Guard()
        {
            cali_end(attribute_);
        }
    };
    typedef Guard AutoScope;

    Annotation(const char *name, int = 0) : attribute_(cali_find_attribute(name))
    {
    }
    Annotation &begin()
    {
        return cali_begin(attribute_), *this;
    }
    Annotation &begin(const char *text)
    {
        return cali_begin_string(attribute_, text), *this;
    }
    Annotation &begin(double number)
    {
        return cali_begin_double(attribute_, number), *this;
    }
    Annotation &set(const char *text)
    {
        return cali_set_string(attribute_, text), *this;
    }
    Annotation &set(double)
    {
        return *this;
    }
    template <class Number> Annotation &begin(Number number)
    {
        return begin(static_cast<double>(number));
    }
    template <class Number> Annotation &set(Number)
    {
        return *this;
    }
    Annotation &begin(char *text)
    {
        return begin(static_cast<const char *>(text));
    }
    Annotation &set(char *text)
    {
        return set(static_cast<const char *>(text));
    }
    void end()
    {
        cali_end(attribute_);
    }
};
} // namespace RSINST_CALI_SPACE_
} // namespace cali
}
#endif

#endif

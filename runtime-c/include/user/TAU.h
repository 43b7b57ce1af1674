/* TAU's annotations for C and C++, recorded by rsinst. A timer's type and group are not used. A macro brings its own
 * semicolon where TAU's does. */
#ifndef RSINST_TAU_H
#define RSINST_TAU_H

#if defined(RSINST_USER) || defined(PROFILING_ON) || defined(TRACING_ON)
#ifndef TAU_ENABLED
#define TAU_ENABLED
#endif
#define RSINST_TAU_(...) __VA_ARGS__
#include "rsinst_entries.h"

/* Marked-up programs count on what TAU's header includes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>
#ifdef __cplusplus
#include <string>
#include <typeinfo>
extern "C" {
#endif
void Tau_start(const char *);
void Tau_stop(const char *);
void Tau_static_phase_start(const char *);
void Tau_static_phase_stop(const char *);
void Tau_trigger_userevent(const char *, double);
void Tau_trigger_context_event(const char *, double);
void Tau_metadata(const char *, const char *);
int Tau_dump(void);
#ifdef __cplusplus
}
#endif
#else
#define RSINST_TAU_(...)
#endif

#include "rsinst_tau_accepted.h"

typedef unsigned long TauGroup_t;
enum TauFork_t { TAU_EXCLUDE_PARENT_DATA, TAU_INCLUDE_PARENT_DATA };
#ifndef TAU_MAX_COUNTERS
#define TAU_MAX_COUNTERS 25
#endif

#define TAU_DEFAULT 0xffffffffu
#define TAU_DISABLE 0u
#define TAU_MESSAGE 0x1u
#define TAU_IO 0x10u
#define TAU_USER 0x80000000u
#define TAU_USER1 0x40000000u
#define TAU_USER2 0x20000000u
#define TAU_USER3 0x10000000u
#define TAU_USER4 0x8000000u
#define TAU_GROUP_0 0x80000000u
#define TAU_GROUP_1 0x40000000u
#define TAU_GROUP_2 0x20000000u
#define TAU_GROUP_3 0x10000000u
#define TAU_GROUP_4 0x8000000u
#define TAU_GROUP_5 0x4000000u
#define TAU_GROUP_6 0x2000000u
#define TAU_GROUP_7 0x1000000u
#define TAU_GROUP_8 0x800000u
#define TAU_GROUP_9 0x400000u
#define TAU_GROUP_10 0x200000u
#define TAU_GROUP_11 0x100000u
#define TAU_GROUP_12 0x80000u
#define TAU_GROUP_13 0x40000u
#define TAU_GROUP_14 0x20000u
#define TAU_GROUP_15 0x10000u
#define TAU_GROUP_16 0x8000u
#define TAU_GROUP_17 0x4000u
#define TAU_GROUP_18 0x2000u
#define TAU_GROUP_19 0x1000u
#define TAU_GROUP_20 0x800u
#define TAU_GROUP_21 0x400u
#define TAU_GROUP_22 0x200u
#define TAU_GROUP_23 0x100u
#define TAU_GROUP_24 0x80u
#define TAU_GROUP_25 0x40u
#define TAU_GROUP_26 0x20u
#define TAU_GROUP_27 0x10u
#define TAU_GROUP_28 0x8u
#define TAU_GROUP_29 0x4u
#define TAU_GROUP_30 0x2u
#define TAU_GROUP_31 0x1u

#define RSINST_DYNAMIC_PHASE_ (RSINST_DYNAMIC_ | RSINST_PHASE_)

/* Regions by name. */
#define TAU_START(name) RSINST_TAU_(RSINST_BEGIN_(name, 0))
#define TAU_STOP(name) RSINST_TAU_(RSINST_END_(name))
#define TAU_STATIC_TIMER_START(name) RSINST_TAU_(RSINST_BEGIN_(name, 0))
#define TAU_STATIC_TIMER_STOP(name) RSINST_TAU_(RSINST_END_(name))
#define TAU_STATIC_PHASE_START(name) RSINST_TAU_(RSINST_BEGIN_(name, RSINST_PHASE_))
#define TAU_STATIC_PHASE_STOP(name) RSINST_TAU_(RSINST_END_(name))
#define TAU_DYNAMIC_TIMER_START(name) RSINST_TAU_(RSINST_BEGIN_(name, RSINST_DYNAMIC_);)
#define TAU_DYNAMIC_TIMER_STOP(name) RSINST_TAU_(RSINST_END_(name);)
#define TAU_DYNAMIC_PHASE_START(name) RSINST_TAU_(RSINST_BEGIN_(name, RSINST_DYNAMIC_PHASE_);)
#define TAU_DYNAMIC_PHASE_STOP(name) RSINST_TAU_(RSINST_END_(name);)

/* Regions until their block is left. */
#define TAU_PROFILE(name, type, group) RSINST_TAU_(RSINST_SCOPE_(name, 0);)
#define TAU_PHASE(name, type, group) RSINST_TAU_(RSINST_SCOPE_(name, RSINST_PHASE_);)
#define TAU_DYNAMIC_PROFILE(name, type, group) RSINST_TAU_(RSINST_SCOPE_(name, RSINST_DYNAMIC_);)
#define TAU_DYNAMIC_PHASE(name, type, group) RSINST_TAU_(RSINST_SCOPE_(name, RSINST_DYNAMIC_PHASE_);)

/* Timers. */
#define TAU_PROFILE_DECLARE_TIMER(timer) RSINST_TAU_(RSINST_HANDLE_(timer);)
#define TAU_PROFILE_CREATE_TIMER(timer, name, type, group)                                                             \
    RSINST_TAU_(link_with_rsinst_user_init(&(timer), RSINST_TEXT_(name), 0, RSINST_HERE_);)
#define TAU_PROFILE_TIMER(timer, name, type, group)                                                                    \
    TAU_PROFILE_DECLARE_TIMER(timer) TAU_PROFILE_CREATE_TIMER(timer, name, type, group)
#define TAU_PROFILE_TIMER_DYNAMIC(timer, name, type, group) RSINST_TAU_(void *timer = RSINST_NAMED_(name, 0);)
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(timer, name, type, group)                                                      \
    RSINST_TAU_(void *timer = RSINST_NAMED_(name, RSINST_DYNAMIC_);)
#define TAU_PROFILER_CREATE(timer, name, type, group) RSINST_TAU_((timer) = RSINST_NAMED_(name, 0);)
#define TAU_PROFILE_START(timer) RSINST_TAU_(link_with_rsinst_user_enter(&(timer));)
#define TAU_PROFILE_STOP(timer) RSINST_TAU_(link_with_rsinst_user_end(&(timer), RSINST_HERE_);)
#define TAU_PROFILER_START(timer)                                                                                      \
    RSINST_TAU_({                                                                                                      \
        void *rsinst_timer_ = (timer);                                                                                 \
        TAU_PROFILE_START(rsinst_timer_)                                                                               \
    })
#define TAU_PROFILER_STOP(timer)                                                                                       \
    RSINST_TAU_({                                                                                                      \
        void *rsinst_timer_ = (timer);                                                                                 \
        TAU_PROFILE_STOP(rsinst_timer_)                                                                                \
    })

/* Phases, which may have the name of a timer's variable. */
#define TAU_PHASE_CREATE_STATIC(phase, name, type, group)                                                              \
    RSINST_TAU_(RSINST_HANDLE_(rsinst_phase_##phase);                                                                  \
                link_with_rsinst_user_init(&rsinst_phase_##phase, RSINST_TEXT_(name), RSINST_PHASE_, RSINST_HERE_);)
#define TAU_PHASE_CREATE_DYNAMIC(phase, name, type, group)                                                             \
    RSINST_TAU_(void *rsinst_phase_##phase = RSINST_NAMED_(name, RSINST_PHASE_);)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(phase, name, type, group)                                                        \
    RSINST_TAU_(void *rsinst_phase_##phase = RSINST_NAMED_(name, RSINST_DYNAMIC_PHASE_);)
#define TAU_PHASE_START(phase) TAU_PROFILE_START(rsinst_phase_##phase)
#define TAU_PHASE_STOP(phase) TAU_PROFILE_STOP(rsinst_phase_##phase)

/* Timers and phases for several files. */
#define RSINST_GLOBAL_(function, name, type)                                                                           \
    void *function(void);                                                                                              \
    void *function(void)                                                                                               \
    {                                                                                                                  \
        return RSINST_NAMED_(name, type);                                                                              \
    }
#define TAU_GLOBAL_TIMER(timer, name, type, group) RSINST_TAU_(RSINST_GLOBAL_(rsinst_global_timer_##timer, name, 0))
#define TAU_GLOBAL_PHASE(phase, name, type, group)                                                                     \
    RSINST_TAU_(RSINST_GLOBAL_(rsinst_global_phase_##phase, name, RSINST_PHASE_))
#define TAU_GLOBAL_TIMER_EXTERNAL(timer) RSINST_TAU_(void *rsinst_global_timer_##timer(void);)
#define TAU_GLOBAL_PHASE_EXTERNAL(phase) RSINST_TAU_(void *rsinst_global_phase_##phase(void))
#define TAU_GLOBAL_TIMER_START(timer)                                                                                  \
    RSINST_TAU_(link_with_rsinst_user_push(RSINST_TAU_TIMERS_, rsinst_global_timer_##timer());)
#define TAU_GLOBAL_TIMER_STOP() RSINST_TAU_(link_with_rsinst_user_pop(RSINST_TAU_TIMERS_);)
#define TAU_GLOBAL_PHASE_START(phase) TAU_PROFILER_START(rsinst_global_phase_##phase())
#define TAU_GLOBAL_PHASE_STOP(phase) TAU_PROFILER_STOP(rsinst_global_phase_##phase())

/* Timers under a key. */
#define TAU_MAPPING_CREATE(name, type, key, group, thread)                                                             \
    RSINST_TAU_(link_with_rsinst_user_map((TauGroup_t)(key), RSINST_NAMED_(name, 0));)
#define TAU_MAPPING_CREATE1(name, type, key, id, group, thread) TAU_MAPPING_CREATE(name, type, key, group, thread)
#define TAU_MAPPING_REGISTER(name, key) TAU_MAPPING_CREATE(name, "", key, "", 0)
#define TAU_MAPPING(statement, key)                                                                                    \
    {                                                                                                                  \
        TAU_MAPPING_REGISTER(#statement, key) TAU_START(#statement);                                                   \
        statement;                                                                                                     \
        TAU_STOP(#statement);                                                                                          \
    }
#define TAU_MAPPING_TIMER_CREATE(timer, name, type, id, group) TAU_PROFILER_CREATE(timer, name, type, id)
#define TAU_MAPPING_OBJECT(timer) RSINST_TAU_(void *timer;)
#define TAU_MAPPING_LINK(timer, key) RSINST_TAU_((timer) = link_with_rsinst_user_mapped((TauGroup_t)(key));)
#define TAU_MAPPING_PROFILE(timer)                                                                                     \
    RSINST_TAU_(RSINST_UNTIL_BLOCK_ENDS_(rsinst_mapped_##timer) = link_with_rsinst_user_enter_scope(timer);)
#define TAU_MAPPING_PROFILE_TIMER(timer, object, thread) RSINST_TAU_(void *timer = (object);)
#define TAU_MAPPING_PROFILE_START(timer, thread) RSINST_TAU_(link_with_rsinst_user_push(RSINST_TAU_TIMERS_, timer);)
#define TAU_MAPPING_PROFILE_STOP(thread) TAU_GLOBAL_TIMER_STOP()
#define TAU_MAPPING_PROFILE_STOP_TIMER(timer, thread) TAU_GLOBAL_TIMER_STOP()

#define TAU_PROFILE_PARAM1L(value, name) RSINST_TAU_(link_with_rsinst_user_parameter_int64(RSINST_TEXT_(name), value))
#define TAU_PROFILE_STMT(statement) RSINST_TAU_(statement;)
#define TAU_DISABLE_INSTRUMENTATION() RSINST_TAU_(link_with_rsinst_user_pause(RSINST_HERE_);)
#define TAU_ENABLE_INSTRUMENTATION() RSINST_TAU_(link_with_rsinst_user_resume();)

#ifdef __cplusplus
#define TAU_REGISTER_EVENT(event, name)                                                                                \
    RSINST_TAU_(static void *event __attribute__((__unused__)) = RSINST_EVENT_(name);)
#define TAU_TYPE_STRING(variable, text) RSINST_TAU_(static std::string variable(text);)
#else
#define TAU_REGISTER_EVENT(event, name) RSINST_TAU_(RSINST_HANDLE_(event); (event) = RSINST_EVENT_(name);)
#endif
#ifdef __GXX_RTTI
#define TAU_CT(object) RSINST_TAU_(std::string(typeid(object).name()))
#else
#define TAU_CT(object) RSINST_TAU_(std::string())
#endif

/* Events. */
#define TAU_EVENT(event, value) RSINST_TAU_(link_with_rsinst_user_add_double(event, value);)
#define TAU_TRIGGER_EVENT(name, value) TAU_EVENT_THREAD(RSINST_EVENT_(name), value, 0)
#define TAU_REGISTER_CONTEXT_EVENT(event, name) TAU_REGISTER_EVENT(event, name)
#define TAU_CONTEXT_EVENT(event, value) TAU_EVENT(event, value)
#define TAU_CONTEXT_EVENT_THREAD(event, value, thread) TAU_EVENT(event, value)
#define TAU_EVENT_THREAD(event, value, thread) RSINST_TAU_(link_with_rsinst_user_add_double(event, value))
#define TAU_TRIGGER_CONTEXT_EVENT(name, value) TAU_TRIGGER_EVENT(name, value)
#define TAU_TRIGGER_CONTEXT_EVENT_THREAD(name, value, thread) TAU_TRIGGER_CONTEXT_EVENT(name, value)

/* Metadata. A structured value is its text, and null for an object or an array. */
#define TAU_METADATA(name, value) RSINST_TAU_(link_with_rsinst_user_metadata(RSINST_TEXT_(name), RSINST_TEXT_(value));)
#define TAU_CONTEXT_METADATA(name, value) TAU_METADATA(name, value)
#define TAU_PHASE_METADATA(name, value) TAU_METADATA(name, value)
#define TAU_METADATA_ITERATION(name, iteration, value)                                                                 \
    RSINST_TAU_({                                                                                                      \
        char rsinst_name_[256];                                                                                        \
        __builtin_snprintf(rsinst_name_, 256, "%.200s[%ld]", RSINST_TEXT_(name), (long)(iteration));                   \
        TAU_METADATA(rsinst_name_, value)                                                                              \
    })
#define TAU_METADATA_STRING(variable, text) RSINST_TAU_(const char *variable __attribute__((__unused__)) = (text);)
#define TAU_METADATA_INTEGER(variable, number)                                                                         \
    RSINST_TAU_(char variable[32]; __builtin_snprintf(variable, 32, "%ld", (long)(number));)
#define TAU_METADATA_DOUBLE(variable, number)                                                                          \
    RSINST_TAU_(char variable[32]; __builtin_snprintf(variable, 32, "%.15g", (double)(number));)
#define TAU_METADATA_TRUE(variable) TAU_METADATA_STRING(variable, "true")
#define TAU_METADATA_FALSE(variable) TAU_METADATA_STRING(variable, "false")
#define TAU_METADATA_NULL(variable) TAU_METADATA_STRING(variable, "null")
#define TAU_METADATA_OBJECT(variable, name, value) TAU_METADATA_STRING(variable, 0)
#define TAU_METADATA_ARRAY(variable, length) TAU_METADATA_STRING(variable, 0)
#define TAU_METADATA_OBJECT_PUT(object, name, value)
#define TAU_METADATA_ARRAY_PUT(array, index, value)
#define TAU_STRUCTURED_METADATA(name, value)                                                                           \
    RSINST_TAU_({                                                                                                      \
        const char *rsinst_value_ = (value);                                                                           \
        if (rsinst_value_)                                                                                             \
            TAU_METADATA(name, rsinst_value_)                                                                          \
    })

#endif

/* TAU's annotations for C and C++, recorded by rsinst. A timer's type and group are not used. */
#ifndef RSINST_TAU_H
#define RSINST_TAU_H

#define TAU_DEFAULT 0xffffffffu
#define TAU_USER 0x80000000u

/* The measurement starts by itself, knows its rank, and is always on disk. */
#define TAU_PROFILE_INIT(argc, argv)
#define TAU_INIT(argc, argv)
#define TAU_PROFILE_SET_NODE(node)
#define TAU_PROFILE_SET_CONTEXT(context)
#define TAU_REGISTER_THREAD()
#define TAU_PROFILE_EXIT(message)
#define TAU_DB_DUMP()

#if defined(RSINST_USER) || defined(PROFILING_ON)
#include "rsinst_entries.h"

#define TAU_START(name) RSINST_BEGIN_(name, 0)
#define TAU_STOP(name) RSINST_END_(name)
#define TAU_PROFILE(name, type, group) RSINST_SCOPE_(name, 0);
#define TAU_PROFILE_TIMER(timer, name, type, group)                                                                    \
    RSINST_HANDLE_(timer);                                                                                             \
    link_with_rsinst_user_init(&(timer), RSINST_TEXT_(name), 0, RSINST_HERE_);
#define TAU_PROFILE_TIMER_DYNAMIC(timer, name, type, group)                                                            \
    void *timer = link_with_rsinst_user_named(RSINST_TEXT_(name), 0, RSINST_HERE_);
#define TAU_PROFILE_START(timer) link_with_rsinst_user_enter(&(timer));
#define TAU_PROFILE_STOP(timer) link_with_rsinst_user_end(&(timer), RSINST_HERE_);

#define TAU_PHASE(name, type, group) RSINST_SCOPE_(name, RSINST_PHASE_);
#define TAU_PHASE_CREATE_STATIC(timer, name, type, group)                                                              \
    RSINST_HANDLE_(timer);                                                                                             \
    link_with_rsinst_user_init(&(timer), RSINST_TEXT_(name), RSINST_PHASE_, RSINST_HERE_);
#define TAU_PHASE_CREATE_DYNAMIC(timer, name, type, group)                                                             \
    void *timer = link_with_rsinst_user_named(RSINST_TEXT_(name), RSINST_PHASE_, RSINST_HERE_);
#define TAU_PHASE_START(timer) TAU_PROFILE_START(timer)
#define TAU_PHASE_STOP(timer) TAU_PROFILE_STOP(timer)
#define TAU_STATIC_PHASE_START(name) RSINST_BEGIN_(name, RSINST_PHASE_)
#define TAU_STATIC_PHASE_STOP(name) RSINST_END_(name)

#ifdef __cplusplus
#define TAU_REGISTER_EVENT(event, name) static void *event __attribute__((__unused__)) = RSINST_EVENT_(name);
#else
#define TAU_REGISTER_EVENT(event, name)                                                                                \
    RSINST_HANDLE_(event);                                                                                             \
    (event) = RSINST_EVENT_(name);
#endif
#define TAU_EVENT(event, value) link_with_rsinst_user_add_double(event, value);
#define TAU_REGISTER_CONTEXT_EVENT(event, name) TAU_REGISTER_EVENT(event, name)
#define TAU_CONTEXT_EVENT(event, value) TAU_EVENT(event, value)
#define TAU_TRIGGER_EVENT(name, value) link_with_rsinst_user_add_double(RSINST_EVENT_(name), value);
#define TAU_METADATA(name, value) link_with_rsinst_user_metadata(RSINST_TEXT_(name), RSINST_TEXT_(value));

#define TAU_DISABLE_INSTRUMENTATION() link_with_rsinst_user_pause(RSINST_HERE_);
#define TAU_ENABLE_INSTRUMENTATION() link_with_rsinst_user_resume();

#else

#define TAU_START(name)
#define TAU_STOP(name)
#define TAU_PROFILE(name, type, group)
#define TAU_PROFILE_TIMER(timer, name, type, group)
#define TAU_PROFILE_TIMER_DYNAMIC(timer, name, type, group)
#define TAU_PROFILE_START(timer)
#define TAU_PROFILE_STOP(timer)
#define TAU_PHASE(name, type, group)
#define TAU_PHASE_CREATE_STATIC(timer, name, type, group)
#define TAU_PHASE_CREATE_DYNAMIC(timer, name, type, group)
#define TAU_PHASE_START(timer)
#define TAU_PHASE_STOP(timer)
#define TAU_STATIC_PHASE_START(name)
#define TAU_STATIC_PHASE_STOP(name)
#define TAU_REGISTER_EVENT(event, name)
#define TAU_EVENT(event, value)
#define TAU_REGISTER_CONTEXT_EVENT(event, name)
#define TAU_CONTEXT_EVENT(event, value)
#define TAU_TRIGGER_EVENT(name, value)
#define TAU_METADATA(name, value)
#define TAU_DISABLE_INSTRUMENTATION()
#define TAU_ENABLE_INSTRUMENTATION()

#endif
#endif

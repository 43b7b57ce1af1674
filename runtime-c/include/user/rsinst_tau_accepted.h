/* The part of TAU.h that has no effect. */
#ifndef RSINST_TAU_ACCEPTED_H
#define RSINST_TAU_ACCEPTED_H

/* The measurement starts by itself, knows its ranks and threads, and is always on disk. */
#define TAU_PROFILE_INIT(argc, argv)
#define TAU_INIT(argc, argv)
#define TAU_PROFILE_SET_NODE(node)
#define TAU_PROFILE_SET_CONTEXT(context)
#define TAU_PROFILE_SET_THREAD(thread)
#define TAU_REGISTER_THREAD()
#define TAU_REGISTER_FORK(node, what)
#define TAU_PROFILE_EXIT(message)
#define TAU_DB_DUMP()
#define TAU_DB_DUMP_INCR()
#define TAU_DB_DUMP_PREFIX(prefix)
#define TAU_DB_DUMP_PREFIX_TASK(prefix, task)
#define TAU_DB_MERGED_DUMP()
#define TAU_DB_PURGE()
#define TAU_ONLINE_DUMP()
#define TAU_DUMP_FUNC_NAMES()
#define TAU_DUMP_FUNC_VALS(names, count)
#define TAU_DUMP_FUNC_VALS_INCR(names, count)
#define TAU_PROFILE_SNAPSHOT(name)
#define TAU_PROFILE_SNAPSHOT_1L(name, number)
#define TAU_PROFILE_CALLSTACK()
#define TAU_REPORT_STATISTICS()
#define TAU_REPORT_THREAD_STATISTICS()
#define TAU_SET_USER_CLOCK(time)
#define TAU_SET_USER_CLOCK_THREAD(time, thread)
#define TAU_MAPPING_PROFILE_SET_NODE(node, thread)
#define TAU_MAPPING_PROFILE_EXIT(message, thread)
#define TAU_MAPPING_DB_DUMP(thread)
#define TAU_MAPPING_DB_PURGE(thread)

/* Regions are left out by a filter, and keep their first name. */
#define TAU_ENABLE_GROUP(group)
#define TAU_DISABLE_GROUP(group)
#define TAU_ENABLE_GROUP_NAME(name)
#define TAU_DISABLE_GROUP_NAME(name)
#define TAU_ENABLE_ALL_GROUPS()
#define TAU_DISABLE_ALL_GROUPS()
#define TAU_INCLUDE_DEFAULT_GROUP()
#define TAU_EXCLUDE_DEFAULT_GROUP()
#define TAU_INCLUDE_FUNCTION(timer)
#define TAU_EXCLUDE_FUNCTION(timer)
#define TAU_INCLUDE_FUNCTION_BY_NAME(name)
#define TAU_EXCLUDE_FUNCTION_BY_NAME(name)
#define TAU_ENABLE_FUNCTION_EXCLUSION()
#define TAU_DISABLE_FUNCTION_EXCLUSION()
#define TAU_PROFILE_SET_GROUP_NAME(name)
#define TAU_PROFILE_TIMER_SET_NAME(timer, value)
#define TAU_MAPPING_PROFILE_SET_NAME(timer, value)
#define TAU_PROFILE_TIMER_SET_TYPE(timer, value)
#define TAU_MAPPING_PROFILE_SET_TYPE(timer, value)
#define TAU_PROFILE_TIMER_SET_GROUP(timer, value)
#define TAU_MAPPING_PROFILE_SET_GROUP(timer, value)
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, value)
#define TAU_MAPPING_PROFILE_SET_GROUP_NAME(timer, value)
#define TAU_EVENT_SET_NAME(event, name)
#define TAU_EVENT_DISABLE_MIN(event)
#define TAU_EVENT_DISABLE_MAX(event)
#define TAU_EVENT_DISABLE_MEAN(event)
#define TAU_EVENT_DISABLE_STDDEV(event)
#define TAU_ENABLE_CONTEXT_EVENT(event)
#define TAU_DISABLE_CONTEXT_EVENT(event)

/* Messages and resources are not the program's to report. */
#define TAU_TRACE_SENDMSG(tag, to, bytes)
#define TAU_TRACE_RECVMSG(tag, from, bytes)
#define TAU_TRACE_SENDMSG_REMOTE(tag, to, bytes, rank)
#define TAU_TRACE_RECVMSG_REMOTE(tag, from, bytes, rank)
#define TAU_SET_INTERRUPT_INTERVAL(seconds)
#define TAU_TRACK_MEMORY_FOOTPRINT()
#define TAU_TRACK_MEMORY_FOOTPRINT_HERE()
#define TAU_TRACK_MUSE_EVENTS()
#define TAU_ENABLE_TRACKING_MUSE_EVENTS()
#define TAU_DISABLE_TRACKING_MUSE_EVENTS()
#define TAU_TRACK_MEMORY()
#define TAU_TRACK_MEMORY_HERE()
#define TAU_ENABLE_TRACKING_MEMORY()
#define TAU_DISABLE_TRACKING_MEMORY()
#define TAU_TRACK_MEMORY_HEADROOM()
#define TAU_TRACK_MEMORY_HEADROOM_HERE()
#define TAU_ENABLE_TRACKING_MEMORY_HEADROOM()
#define TAU_DISABLE_TRACKING_MEMORY_HEADROOM()
#define TAU_TRACK_POWER()
#define TAU_TRACK_POWER_HERE()
#define TAU_ENABLE_TRACKING_POWER()
#define TAU_DISABLE_TRACKING_POWER()
#define TAU_TRACK_LOAD()
#define TAU_TRACK_LOAD_HERE()
#define TAU_ENABLE_TRACKING_LOAD()
#define TAU_DISABLE_TRACKING_LOAD()
#define TAU_TRACK_MPI_T()
#define TAU_TRACK_MPI_T_HERE()
#define TAU_ENABLE_TRACKING_MPI_T()
#define TAU_DISABLE_TRACKING_MPI_T()
#define TAU_MEMDBG_PROTECT_ABOVE(is_on)
#define TAU_MEMDBG_PROTECT_BELOW(is_on)
#define TAU_MEMDBG_PROTECT_FREE(is_on)
#define TAU_NEW(expression, bytes) expression
#define TAU_DELETE(expression, pointer) expression

/* TAU's tasks are threads that exist only in its profile. */
#define TAU_CREATE_TASK(task) (task) = 0
#define TAU_START_TASK(name, task)
#define TAU_STOP_TASK(name, task)
#define TAU_PROFILER_START_TASK(timer, task)
#define TAU_PROFILER_STOP_TASK(timer, task)
#define TAU_PROFILER_SET_CALLS_TASK(timer, value, task)
#define TAU_PROFILER_SET_CHILD_CALLS_TASK(timer, value, task)
#define TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(timer, value, task)
#define TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(timer, value, task)

/* There are no plug-ins. */
#define TAU_CREATE_TRIGGER(name) 0
#define TAU_CHECK_FOR_MATCHING_REGEX(text) 0
#define TAU_TRIGGER(trigger, data)
#define TAU_ADD_REGEX(pattern)
#define TAU_ENABLE_PLUGIN_FOR_SPECIFIC_EVENT(event, which, plugin)
#define TAU_ENABLE_ALL_PLUGINS_FOR_SPECIFIC_EVENT(event, which)
#define TAU_ENABLE_PLUGIN_FOR_TRIGGER_EVENT(event, which, plugin)
#define TAU_ENABLE_ALL_PLUGINS_FOR_TRIGGER_EVENT(event, which)
#define TAU_DISABLE_PLUGIN_FOR_SPECIFIC_EVENT(event, which, plugin)
#define TAU_DISABLE_ALL_PLUGINS_FOR_SPECIFIC_EVENT(event, which)
#define TAU_DISABLE_PLUGIN_FOR_TRIGGER_EVENT(event, which, plugin)
#define TAU_DISABLE_ALL_PLUGINS_FOR_TRIGGER_EVENT(event, which)

/* A program cannot ask for its own measurement. Each list is empty, and each number is 0. */
#define TAU_PROFILE_GET_NODE() (-1)
#define TAU_PROFILE_GET_CONTEXT() (-1)
#define TAU_PROFILE_GET_THREAD() (-1)
#define TAU_GET_PROFILE_GROUP(name) TAU_DEFAULT
#define TAU_PROFILE_TIMER_GET_NAME(timer) ""
#define TAU_PROFILE_TIMER_GET_TYPE(timer) ""
#define TAU_PROFILE_TIMER_GET_GROUP(timer) TAU_DEFAULT
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(timer) ""
#define TAU_MAPPING_PROFILE_GET_NAME(timer) ""
#define TAU_MAPPING_PROFILE_GET_TYPE(timer) ""
#define TAU_MAPPING_PROFILE_GET_GROUP(timer) TAU_DEFAULT
#define TAU_MAPPING_PROFILE_GET_GROUP_NAME(timer) ""
#define TAU_GET_FUNC_NAMES(names, count) RSINST_TAU_((names) = 0, (count) = 0;)
#define TAU_GET_COUNTER_NAMES(names, count) RSINST_TAU_((names) = 0, (count) = 0;)
#define TAU_GET_EVENT_NAMES(names, count) RSINST_TAU_((names) = 0, (count) = 0;)
#define TAU_GET_FUNC_VALS(names, count, own, all, calls, callees, counters, counter_count)                             \
    RSINST_TAU_((own) = (all) = 0, (calls) = (callees) = 0, (counters) = 0, (counter_count) = 0;)
#define TAU_GET_EVENT_VALS(names, count, samples, most, least, mean, squares)                                          \
    RSINST_TAU_((samples) = 0, (most) = (least) = (mean) = (squares) = 0;)
#define TAU_PROFILER_GET_CALLS(timer, number) RSINST_TAU_(*(number) = 0)
#define TAU_PROFILER_GET_CHILD_CALLS(timer, number) RSINST_TAU_(*(number) = 0;)
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, values) RSINST_TAU_(*(double *)(values) = 0;)
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(timer, values) RSINST_TAU_(*(double *)(values) = 0;)
#define TAU_PROFILER_GET_COUNTER_INFO(names, count) RSINST_TAU_(*(names) = 0, *(count) = 0;)
#define TAU_PROFILER_GET_CALLS_TASK(timer, number, task) RSINST_TAU_(*(number) = 0)
#define TAU_PROFILER_GET_CHILD_CALLS_TASK(timer, number, task) RSINST_TAU_(*(number) = 0)
#define TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(timer, values, task) RSINST_TAU_(*(double *)(values) = 0)
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(timer, values, task) RSINST_TAU_(*(double *)(values) = 0)
#define TAU_PROFILER_GET_COUNTER_INFO_TASK(names, count, task) RSINST_TAU_(*(names) = 0, *(count) = 0;)
#define TAU_QUERY_DECLARE_EVENT(event) RSINST_TAU_(void *event;)
#define TAU_QUERY_GET_CURRENT_EVENT(event) RSINST_TAU_((event) = 0;)
#define TAU_QUERY_GET_PARENT_EVENT(event) RSINST_TAU_((event) = 0;)
#define TAU_QUERY_GET_EVENT_NAME(event, name) RSINST_TAU_((name) = 0;)

#endif

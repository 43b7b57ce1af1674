/* The personality routine of C++ objects that need nothing else from the C++ library (spec/probes.md). They have no
 * handler, so where that library is absent the routine for C does all that is needed: it runs cleanups. */
#include <unwind.h>

typedef _Unwind_Reason_Code personality(int, _Unwind_Action, _Unwind_Exception_Class, struct _Unwind_Exception *,
                                        struct _Unwind_Context *);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are the ABI's
personality __gxx_personality_v0 __attribute__((weak, visibility("default")));
personality __gcc_personality_v0 __attribute__((visibility("default")));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
personality link_with_rsinst_cxx;

_Unwind_Reason_Code link_with_rsinst_cxx(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
    personality *routine = __gxx_personality_v0 ? __gxx_personality_v0 : __gcc_personality_v0;
    return routine(version, actions, kind, exception, context);
}

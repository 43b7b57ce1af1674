/* What a program needs to call TAU's plug-ins. There are none, so the calls do nothing. */
#include "../../user/TAU.h"

#define Tau_enable_plugin_for_trigger_event TAU_ENABLE_PLUGIN_FOR_TRIGGER_EVENT
#define Tau_disable_plugin_for_trigger_event TAU_DISABLE_PLUGIN_FOR_TRIGGER_EVENT

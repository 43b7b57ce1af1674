/* Plays an OpenACC library with a GPU, whose events are made with the real header. */
#include <acc_prof.h>
#include <dlfcn.h>
#include <stdlib.h>

static acc_prof_callback callbacks[acc_ev_last];

void acc_prof_register(acc_event_t event, acc_prof_callback callback, acc_register_t how)
{
    callbacks[event] = callback;
}

static void tell(acc_event_t type, size_t bytes)
{
    static double data;
    acc_prof_info about = {type, .device_type = acc_device_nvidia, .async = acc_async_sync, .src_file = "/src/relax.f90",
                           .line_no = 12};
    acc_event_info event = {.data_event = {type, .parent_construct = acc_construct_kernels, .bytes = bytes,
                                           .host_ptr = &data}};
    acc_api_info interface = {acc_device_api_cuda};
    if (callbacks[type])
        callbacks[type](&about, &event, &interface);
}

static void tell_both(acc_event_t start, size_t bytes)
{
    tell(start, bytes);
    tell(start + 1, bytes);
}

int main(void)
{
    if (getenv("ACC_PROFLIB")) {
        __typeof__(acc_register_library) *start = dlsym(dlopen(getenv("ACC_PROFLIB"), RTLD_NOW), "acc_register_library");
        start(acc_prof_register, NULL, NULL);
    }
    for (int step = 0; step < 3; step++) {
        tell(acc_ev_compute_construct_start, 0);
        tell(acc_ev_enter_data_start, 0);
        tell_both(acc_ev_enqueue_upload_start, 800);
        tell(acc_ev_enter_data_end, 0);
        tell_both(acc_ev_enqueue_launch_start, 0);
        tell_both(acc_ev_enqueue_download_start, 80);
        tell_both(acc_ev_wait_start, 0);
        tell(acc_ev_compute_construct_end, 0);
    }
    return 0;
}

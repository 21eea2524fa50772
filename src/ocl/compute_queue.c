/* Commands, and waiting for them. */
#include "ocl/compute_state.h"

#include "base/clock.h"

#include <math.h>

void compute_launch(struct compute *compute, compute_kernel kernel, uint64_t groups, unsigned group)
{
    size_t local = group;
    size_t global = groups * group;
    cl_event event = NULL;
    if (!compute_ok(compute) ||
        !compute_check(compute, "clEnqueueNDRangeKernel",
                       clEnqueueNDRangeKernel(compute->queue, kernel, 1, NULL, &global, &local, 0,
                                              NULL, &event)))
        return;
    if (compute->last_launch && compute->last_launch != compute->first_launch)
        clReleaseEvent(compute->last_launch);
    compute->last_launch = event;
    if (!compute->first_launch)
        compute->first_launch = event;
}

void compute_read(struct compute *compute, compute_memory memory, uint64_t offset, uint64_t bytes,
                  void *out)
{
    if (compute_ok(compute))
        compute_check(compute, "clEnqueueReadBuffer",
                      clEnqueueReadBuffer(compute->queue, memory, CL_FALSE, offset, bytes, out, 0,
                                          NULL, NULL));
}

void compute_write(struct compute *compute, compute_memory memory, uint64_t offset, uint64_t bytes,
                   const void *data)
{
    if (compute_ok(compute))
        compute_check(compute, "clEnqueueWriteBuffer",
                      clEnqueueWriteBuffer(compute->queue, memory, CL_FALSE, offset, bytes, data, 0,
                                           NULL, NULL));
}

static cl_ulong timestamp_ns(cl_event event, cl_profiling_info which)
{
    cl_ulong time_ns = 0;
    return clGetEventProfilingInfo(event, which, sizeof time_ns, &time_ns, NULL) ? 0 : time_ns;
}

static void read_span(struct compute *compute, struct compute_span *span)
{
    /* clFinish() may succeed although a command failed. */
    cl_int state = CL_COMPLETE;
    clGetEventInfo(compute->last_launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                   NULL);
    if (!compute_check(compute, "a kernel", state < 0 ? state : CL_SUCCESS))
        return;
    cl_ulong start_ns = timestamp_ns(compute->first_launch, CL_PROFILING_COMMAND_START);
    cl_ulong end_ns = timestamp_ns(compute->last_launch, CL_PROFILING_COMMAND_END);
    if (!compute->epoch_ns)
        compute->epoch_ns = start_ns;
    if (start_ns && start_ns >= compute->epoch_ns && end_ns >= start_ns) {
        span->seconds = (double)(end_ns - start_ns) * 1e-9;
        span->end_s = (double)(end_ns - compute->epoch_ns) * 1e-9;
    }
}

struct compute_span compute_wait(struct compute *compute)
{
    /* Even after a failure: commands that are under way may point into the caller's memory. */
    cl_int code = compute->queue ? clFinish(compute->queue) : CL_SUCCESS;
    struct compute_span span = {NAN, NAN, clock_now_s()};
    if (compute_check(compute, "clFinish", code) && compute->last_launch)
        read_span(compute, &span);
    if (compute->last_launch != compute->first_launch)
        clReleaseEvent(compute->last_launch);
    if (compute->first_launch)
        clReleaseEvent(compute->first_launch);
    compute->first_launch = compute->last_launch = NULL;
    return span;
}

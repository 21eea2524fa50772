/* Commands, and waiting for them. */
#include "ocl/compute_state.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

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

void compute_read_aside(struct compute *compute, compute_memory memory, uint64_t offset,
                        uint64_t bytes, void *out)
{
    cl_int code = CL_SUCCESS;
    if (compute_ok(compute) && !compute->side_queue)
        compute->side_queue = clCreateCommandQueue(compute->context, compute->device, 0, &code);
    if (!compute_check(compute, "clCreateCommandQueue", code))
        return;
    compute->side_queue_used = true;
    compute_check(compute, "clEnqueueReadBuffer",
                  clEnqueueReadBuffer(compute->side_queue, memory, CL_FALSE, offset, bytes, out, 0,
                                      NULL, NULL));
    clFlush(compute->side_queue);
}

void compute_copy_mapped(struct compute *compute, compute_memory memory, uint64_t offset,
                         uint64_t bytes, void *host, bool to_device)
{
    /* Without the flag of OpenCL 1.2, the driver first fetches what is to be overwritten. */
    cl_map_flags writing = compute->has_1_2 ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
    cl_int code = CL_SUCCESS;
    if (!compute_ok(compute))
        return;
    void *mapped =
        clEnqueueMapBuffer(compute->queue, memory, CL_TRUE, to_device ? writing : CL_MAP_READ,
                           offset, bytes, 0, NULL, NULL, &code);
    if (!compute_check(compute, "clEnqueueMapBuffer", code))
        return;
    memcpy(to_device ? mapped : host, to_device ? host : mapped, bytes);
    compute_check(compute, "clEnqueueUnmapMemObject",
                  clEnqueueUnmapMemObject(compute->queue, memory, mapped, 0, NULL, NULL));
}

void *compute_queue_address(struct compute *compute)
{
    return &compute->queue;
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
        cl_ulong queued_ns = timestamp_ns(compute->first_launch, CL_PROFILING_COMMAND_QUEUED);
        if (queued_ns && queued_ns <= start_ns)
            span->dispatch_s = (double)(start_ns - queued_ns) * 1e-9;
        span->end_s = (double)(end_ns - compute->epoch_ns) * 1e-9;
    }
}

struct compute_span compute_wait(struct compute *compute)
{
    /* Even after a failure: commands that are under way may point into the caller's memory. */
    cl_int code = compute->queue ? clFinish(compute->queue) : CL_SUCCESS;
    if (compute->side_queue_used)
        compute_check(compute, "clFinish", clFinish(compute->side_queue));
    compute->side_queue_used = false;
    struct compute_span span = {NAN, NAN, NAN, clock_now_s()};
    if (compute_check(compute, "clFinish", code) && compute->last_launch)
        read_span(compute, &span);
    if (compute->last_launch != compute->first_launch)
        clReleaseEvent(compute->last_launch);
    if (compute->first_launch)
        clReleaseEvent(compute->first_launch);
    compute->first_launch = compute->last_launch = NULL;
    return span;
}

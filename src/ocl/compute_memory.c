/* Memory, and the life of objects. */
#include "ocl/compute_state.h"

#include "base/mem.h"

#include <stdlib.h>

void compute_own(struct compute *compute, struct owned object)
{
    struct owned *entry = mem_alloc(sizeof *entry);
    *entry = object;
    entry->next = compute->owned;
    compute->owned = entry;
}

static cl_mem create_buffer(struct compute *compute, cl_mem_flags flags, uint64_t bytes)
{
    cl_int code = CL_SUCCESS;
    if (!compute_ok(compute))
        return NULL;
    cl_mem memory = clCreateBuffer(compute->context, CL_MEM_READ_WRITE | flags, bytes, NULL, &code);
    if (!compute_check(compute, "clCreateBuffer", code))
        return NULL;
    compute_own(compute, (struct owned){.memory = memory});
    return memory;
}

compute_memory compute_buffer(struct compute *compute, uint64_t bytes)
{
    return create_buffer(compute, 0, bytes);
}

compute_memory compute_image(struct compute *compute, uint64_t width, uint64_t height)
{
    cl_int code = CL_SUCCESS;
    if (!compute_ok(compute))
        return NULL;
    cl_mem memory = clCreateImage2D(compute->context, CL_MEM_READ_WRITE,
                                    &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}, width, height,
                                    0, NULL, &code);
    if (code == CL_IMAGE_FORMAT_NOT_SUPPORTED)
        compute_fail(compute, RESULT_UNSUPPORTED, "the device has no images of 32-bit integers");
    if (!compute_check(compute, "clCreateImage2D", code))
        return NULL;
    compute_own(compute, (struct owned){.memory = memory});
    return memory;
}

void *compute_host_memory(struct compute *compute, uint64_t bytes, bool pinned)
{
    cl_int code = CL_SUCCESS;
    if (pinned && create_buffer(compute, CL_MEM_ALLOC_HOST_PTR, bytes)) {
        compute->owned->host =
            clEnqueueMapBuffer(compute->queue, compute->owned->memory, CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    } else if (compute_ok(compute)) {
        compute_own(compute, (struct owned){.host = malloc(bytes)});
        code = compute->owned->host ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    return compute_check(compute, pinned ? "clEnqueueMapBuffer" : "malloc", code)
               ? compute->owned->host
               : NULL;
}

static void release(struct compute *compute, const struct owned *object)
{
    if (object->memory && object->host) {
        clEnqueueUnmapMemObject(compute->queue, object->memory, object->host, 0, NULL, NULL);
        clFinish(compute->queue);
    } else {
        free(object->host);
    }
    if (object->memory)
        clReleaseMemObject(object->memory);
    if (object->kernel)
        clReleaseKernel(object->kernel);
}

void compute_reset(struct compute *compute)
{
    if (!compute->queue)
        return; /* a device that did not open stays failed */
    compute_wait(compute);
    while (compute->owned) {
        struct owned *entry = compute->owned;
        compute->owned = entry->next;
        release(compute, entry);
        free(entry);
    }
    compute->status = RESULT_OK;
    compute->message[0] = '\0';
}

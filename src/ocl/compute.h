/* One device's OpenCL context and command queue, and every object made in them. One thread uses it.
 *
 * The first failure sticks: later calls do nothing and return NULL, until compute_reset(). So a
 * caller can make a series of calls and ask compute_ok() once. */
#pragma once

#include "model/result.h"
#include "ocl/traits.h"

struct compute;
typedef void *compute_memory;
typedef void *compute_kernel;

/* Opens the device at {"platform", "index"}, or where its {"name", "pci_address", "uuid"} have
 * moved to since it was listed. Never NULL; it lasts as long as the process. */
struct compute *compute_open(const cJSON *location);
const struct traits *compute_traits(const struct compute *compute);

bool compute_ok(const struct compute *compute);
enum result_status compute_status(const struct compute *compute);
const char *compute_message(const struct compute *compute);

/* Records a failure, unless there is one. Returns false. */
bool compute_fail(struct compute *compute, enum result_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Waits for the device, releases all buffers and kernels, and forgets the failure. Built programs
 * are kept for the next run. */
void compute_reset(struct compute *compute);

compute_memory compute_buffer(struct compute *compute, uint64_t bytes);

/* Of four unsigned 32-bit channels. */
compute_memory compute_image(struct compute *compute, uint64_t width, uint64_t height);

/* Memory on the host, for transfers. The driver can reach pinned memory without a copy. */
void *compute_host_memory(struct compute *compute, uint64_t bytes, bool pinned);

/* For a library that enqueues work itself: the address of the cl_command_queue. */
void *compute_queue_address(struct compute *compute);

/* A program whose options define this name is built for the target sm_90a, with the inline PTX that
 * it has hidden behind the comment mark "//sm_90a ". The device needs TRAIT_SM90A. A driver that
 * will not have it gives RESULT_BUILD_FAILED. */
#define COMPUTE_SM90A "SM90A"

/* A kernel of the program made of these NULL-terminated sources, which must be static. */
compute_kernel compute_build(struct compute *compute, const char *const *sources,
                             const char *options, const char *name);
unsigned compute_max_group(struct compute *compute, compute_kernel kernel);
void compute_set_arg(struct compute *compute, compute_kernel kernel, unsigned index,
                     const void *value, size_t size);

/* These enqueue. Host memory must stay in place until compute_wait(). */
void compute_launch(struct compute *compute, compute_kernel kernel, uint64_t groups,
                    unsigned group);
void compute_read(struct compute *compute, compute_memory memory, uint64_t offset, uint64_t bytes,
                  void *out);
void compute_write(struct compute *compute, compute_memory memory, uint64_t offset, uint64_t bytes,
                   const void *data);

/* A read on a second queue, so that it runs beside the other commands. */
void compute_read_aside(struct compute *compute, compute_memory memory, uint64_t offset,
                        uint64_t bytes, void *out);

/* Copies to the buffer or from it by mapping it, which waits for the device. */
void compute_copy_mapped(struct compute *compute, compute_memory memory, uint64_t offset,
                         uint64_t bytes, void *host, bool to_device);

/* From the start of the first kernel since the last wait to the end of the last one, by the
 * device's clock; NaN if it gave no timestamps, or disordered ones. */
struct compute_span {
    double seconds;
    double end_s;
    double dispatch_s; /* from enqueueing the first kernel to its start */
    double host_end_s; /* clock_now_s() when the wait was over */
};
struct compute_span compute_wait(struct compute *compute);

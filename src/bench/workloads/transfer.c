/* The link between the host and the device. Kernels fill and read the device's buffers, so that a
 * driver cannot leave them in the host's memory, and every word that moved is checked. */
#include "base/mem.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"
#include "bench/workloads/stream.h"

enum memory {
    MEMORY_PINNED,
    MEMORY_PAGEABLE,
    MEMORY_MAPPED,
};

enum {
    DEFAULT_BYTES = 32 << 20,
    LONGEST_COPY_BYTES = 256 << 20,
};

struct direction {
    bool up; /* to the device */
    bool down;
};

struct leg {
    struct array *host;
    struct array *device;
};

struct transfer {
    struct stream stream;
    enum memory memory;
    struct leg up;
    struct leg down;
};

static void prepare(struct plan *plan)
{
    const struct direction *direction = plan->workload->row;
    struct transfer *transfer = plan_state(plan, sizeof *transfer);
    unsigned legs = direction->up && direction->down ? 2 : 1;
    if (!params_find(&plan->params, "n")->known)
        params_choose(&plan->params, "n",
                      (double)plan_default_bytes(plan, DEFAULT_BYTES, 2 * legs) / 4);
    uint64_t n = params_count(&plan->params, "n");
    transfer->memory = (enum memory)params_count(&plan->params, "memory");
    enum place place = transfer->memory == MEMORY_PINNED ? PLACE_PINNED : PLACE_PAGEABLE;
    plan->work = 4.0 * (double)n * legs;
    if (direction->up) {
        transfer->up = (struct leg){plan_ramp(plan, n), plan_output(plan, ELEMENT_U32, n)};
        transfer->up.host->place = place;
        transfer->stream = (struct stream){n, .stride = 1, .key = transfer->up.host->key};
        stream_add_sums(plan, PHASE_VERIFY, transfer->up.device);
    }
    if (direction->down) {
        transfer->down = (struct leg){plan_output(plan, ELEMENT_U32, n), plan_ramp(plan, n)};
        transfer->down.host->place = place;
    }
}

static void copy(struct plan *plan, const struct leg *leg, uint64_t offset, uint64_t bytes)
{
    const struct transfer *transfer = plan->state;
    if (!leg->host)
        return;
    compute_memory memory = leg->device->memory;
    char *host = (char *)leg->host->host + offset;
    if (transfer->memory == MEMORY_MAPPED)
        compute_copy_mapped(plan->compute, memory, offset, bytes, host, leg == &transfer->up);
    else if (leg == &transfer->up)
        compute_write(plan->compute, memory, offset, bytes, host);
    else
        (transfer->up.host ? compute_read_aside : compute_read)(plan->compute, memory, offset,
                                                                bytes, host);
}

static void launch(struct plan *plan)
{
    const struct transfer *transfer = plan->state;
    uint64_t total = 4 * params_count(&plan->params, "n");
    for (uint64_t offset = 0; offset < total && plan_beat(plan); offset += LONGEST_COPY_BYTES) {
        copy(plan, &transfer->down, offset, MIN(total - offset, LONGEST_COPY_BYTES));
        copy(plan, &transfer->up, offset, MIN(total - offset, LONGEST_COPY_BYTES));
        stage_wait(plan, NULL);
    }
}

static void verify(struct plan *plan)
{
    const struct leg *down = &((const struct transfer *)plan->state)->down;
    if (!down->host)
        return;
    const uint32_t *words = down->host->host;
    uint32_t key = down->device->key;
    uint64_t count = down->host->count;
    /* Word by word is slow, so that is only for the last few, unless some word is wrong. */
    uint64_t cleared = (count - 1) / 4 * 4;
    if (!array_is_ramp(words, cleared, key))
        cleared = 0;
    plan->checked += (double)cleared;
    for (uint64_t at = cleared; at < count; at++)
        verify_value(plan, at, words[at], exactly(ramp_word(key, (uint32_t)at)), 0);
}

static const struct param_spec words = {"n", PARAM_COUNT, "32-bit words", 1, 0x1p36};
static const struct param_spec any_memory = {
    "memory", PARAM_CHOICE,
    "The host's memory: pinned or pageable; or mapped, to copy through a mapping",
    .fallback = "pinned", .choices = CHOICES("pinned", "pageable", "mapped")};
/* A mapping blocks, so two cannot run at once. */
static const struct param_spec unmapped_memory = {"memory", PARAM_CHOICE, "The host's memory",
                                                  .fallback = "pinned",
                                                  .choices = CHOICES("pinned", "pageable")};
/* Those of mem_copy, so that one program serves both. */
static const struct variant variants[] = {{"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 4096},
                                          {"portable", .group = 256, .width = 4, .depth = 1},
                                          {0}};

#define TRANSFER(name, summary, limit, memory, ...)                                                \
    {                                                                                              \
        .info = {name,                                                                             \
                 2,                                                                                \
                 summary,                                                                          \
                 "B/s",                                                                            \
                 .params = PARAMS(&words, &(memory)),                                              \
                 .variants = variants,                                                             \
                 .tests_memory_or_link = true,                                                     \
                 .bound = {limit, 0.25}},                                                          \
        .prepare = prepare, .launch = launch, .verify = verify,                                    \
        .row = &(const struct direction){__VA_ARGS__},                                             \
    }

const struct workload host_to_device_workload = TRANSFER(
    "host_to_device", "Copying from the host to the device", BOUND_LINK, any_memory, .up = true);
const struct workload device_to_host_workload = TRANSFER(
    "device_to_host", "Copying from the device to the host", BOUND_LINK, any_memory, .down = true);
const struct workload host_duplex_workload =
    TRANSFER("host_duplex", "Copying both ways at once, counting both", BOUND_NONE, unmapped_memory,
             .up = true, .down = true);

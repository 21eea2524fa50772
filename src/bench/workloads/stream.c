/* Device memory: reading, writing and copying. Every word is covered by a sum that the host
 * checks, and what was written is also sampled directly. */
#include "bench/workloads/stream.h"
#include "base/embed.h"
#include "base/mem.h"
#include "bench/workload.h"

EMBED(stream_source, "kernels/stream.cl");

struct direction {
    bool reads;
    bool writes;
};

static void choose_sizes(struct plan *plan, struct stream *stream, unsigned arrays)
{
    stream->offset = params_count(&plan->params, "offset");
    stream->stride = params_count(&plan->params, "stride");
    if (!params_find(&plan->params, "n")->known) {
        uint64_t words = plan_default_bytes(plan, plan_streaming_bytes(plan), arrays) / 4;
        uint64_t n = words > stream->offset ? (words - stream->offset) / stream->stride : 0;
        params_choose(&plan->params, "n", (double)MAX(n, 1));
    }
    stream->n = params_count(&plan->params, "n");
    if (stream->stride > 1 || stream->offset % plan->width) {
        plan->depth *= plan->width;
        plan->width = 1;
    }
}

static uint64_t stretch_of(const struct plan *plan)
{
    return (uint64_t)plan->group * plan->depth * plan->width;
}

static struct expected expected_sum(const struct plan *plan, uint64_t group)
{
    const struct stream *stream = plan->state;
    uint64_t first = group * stretch_of(plan);
    uint64_t count = MIN(stretch_of(plan), stream->n - first);
    uint32_t at = (uint32_t)(stream->offset + first * stream->stride);
    uint32_t start = ramp_word(stream->key, at);
    uint32_t rise = ramp_word(stream->key, at + (uint32_t)stream->stride) - start;
    return exactly((uint32_t)(count * start + count * (count - 1) / 2 * rise));
}

static struct expected expected_word(const struct plan *plan, uint64_t at)
{
    const struct stream *stream = plan->state;
    bool written = at >= stream->offset && (at - stream->offset) % stream->stride == 0;
    return exactly(written ? ramp_word(stream->key, (uint32_t)at) : POISON);
}

void stream_add_sums(struct plan *plan, enum phase phase, const struct array *words)
{
    const struct stream *stream = plan->state;
    uint64_t groups = divide_up(stream->n, stretch_of(plan));
    struct array *sums = plan_expect(plan_output(plan, ELEMENT_U32, groups), expected_sum, 0, 0);
    plan->source = stream_source;
    plan_define(plan, "STRIDE=%u", (unsigned)stream->stride);
    plan_step(plan, phase, "stream_read", groups,
              ARGS(ARRAY(words), INDEX(stream->n), INDEX(stream->offset), ARRAY(sums)));
}

static void prepare(struct plan *plan)
{
    const struct direction *direction = plan->workload->row;
    struct stream *stream = plan_state(plan, sizeof *stream);
    unsigned arrays = direction->reads && direction->writes ? 2 : 1;
    choose_sizes(plan, stream, arrays);
    uint64_t words = stream->offset + (stream->n - 1) * stream->stride + 1;
    plan->work = 4.0 * (double)stream->n * arrays;

    struct array *in = direction->reads ? plan_ramp(plan, words) : NULL;
    stream->key = in ? in->key : plan_key(plan);
    if (!direction->writes) {
        stream_add_sums(plan, PHASE_TIMED, in);
        return;
    }
    struct array *out = plan_expect(plan_output(plan, ELEMENT_U32, words), expected_word, 0, 4);
    plan_step(plan, PHASE_TIMED, in ? "stream_copy" : "stream_write",
              divide_up(stream->n, stretch_of(plan)),
              ARGS(ARRAY(out), INDEX(stream->n), INDEX(stream->offset),
                   in ? ARRAY(in) : UINT(stream->key)));
    stream_add_sums(plan, PHASE_VERIFY, out);
}

static const struct param_spec *const params[] = {
    &(const struct param_spec){"n", PARAM_COUNT, "32-bit words", 1, 0x1p40},
    &(const struct param_spec){"offset", PARAM_COUNT, "Words skipped at the start", 0, 1 << 20,
                               "0"},
    &(const struct param_spec){"stride", PARAM_COUNT, "Words from one to the next", 1, 4096, "1"},
    NULL,
};

#define STREAM(name, summary, gpu_depth, ...)                                                      \
    {                                                                                              \
        .info = {name,                                                                             \
                 1,                                                                                \
                 summary,                                                                          \
                 "B/s",                                                                            \
                 .bound = {BOUND_MEMORY, 0.6},                                                     \
                 .tests_memory_or_link = true,                                                     \
                 .params = params,                                                                 \
                 .variants =                                                                       \
                     VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 4096},              \
                              {"portable", .group = 256, .width = 4, .depth = gpu_depth})},        \
        .prepare = prepare, .row = &(const struct direction){__VA_ARGS__},                         \
    }

const struct workload mem_read_workload =
    STREAM("mem_read", "Reading device memory", 4, .reads = true);
const struct workload mem_write_workload =
    STREAM("mem_write", "Writing device memory", 1, .writes = true);
const struct workload mem_copy_workload =
    STREAM("mem_copy", "Copying in device memory, counting the bytes read and the bytes written", 1,
           .reads = true, .writes = true);

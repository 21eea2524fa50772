/* Device memory: reading, writing and copying. Every word is covered by a sum that the host
 * checks, and what was written is also sampled directly. */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/check.h"
#include "bench/workload.h"

EMBED(stream_source, "kernels/stream.cl");

struct direction {
    bool reads;
    bool writes;
};

struct stream {
    uint64_t n;
    uint64_t offset;
    uint64_t stride;
    uint64_t stretch;
    uint32_t key;
    struct array *out;
    struct array *sums;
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
    stream->stretch = (uint64_t)plan->group * plan->depth * plan->width;
}

static void prepare(struct plan *plan)
{
    const struct direction *direction = plan->workload->row;
    struct stream *stream = plan_state(plan, sizeof *stream);
    unsigned arrays = direction->reads && direction->writes ? 2 : 1;
    choose_sizes(plan, stream, arrays);
    uint64_t words = stream->offset + (stream->n - 1) * stream->stride + 1;
    uint64_t groups = divide_up(stream->n, stream->stretch);
    struct arg count = INDEX(stream->n);
    struct arg offset = INDEX(stream->offset);
    plan->source = stream_source;
    plan->work = 4.0 * (double)stream->n * arrays;
    plan_define(plan, "STRIDE=%u", (unsigned)stream->stride);

    struct array *in = direction->reads ? plan_ramp(plan, words) : NULL;
    stream->key = in ? in->key : plan_key(plan);
    if (direction->writes) {
        stream->out = plan_output(plan, ELEMENT_U32, words);
        plan_step(plan, PHASE_TIMED, in ? "stream_copy" : "stream_write", groups,
                  ARGS(ARRAY(stream->out), count, offset, in ? ARRAY(in) : UINT(stream->key)));
    }
    stream->sums = plan_output(plan, ELEMENT_U32, groups);
    plan_step(plan, stream->out ? PHASE_CHECK : PHASE_TIMED, "stream_read", groups,
              ARGS(ARRAY(stream->out ? stream->out : in), count, offset, ARRAY(stream->sums)));
}

static struct expected expected_sum(const struct plan *plan, uint64_t group)
{
    const struct stream *stream = plan->state;
    uint64_t first = group * stream->stretch;
    uint64_t count = MIN(stream->stretch, stream->n - first);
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

static void verify(struct plan *plan)
{
    const struct stream *stream = plan->state;
    check_array(plan, stream->sums, stream->sums->count, expected_sum, 0, 0);
    if (stream->out)
        check_array(plan, stream->out, stream->out->count, expected_word, 0, 4);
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
                 .params = params,                                                                 \
                 .variants =                                                                       \
                     VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .depth = 4096},              \
                              {"portable", .group = 256, .width = 4, .depth = gpu_depth})},        \
        .prepare = prepare, .verify = verify, .row = &(const struct direction){__VA_ARGS__},       \
    }

const struct workload mem_read_workload =
    STREAM("mem_read", "Reading device memory", 4, .reads = true);
const struct workload mem_write_workload =
    STREAM("mem_write", "Writing device memory", 1, .writes = true);
const struct workload mem_copy_workload =
    STREAM("mem_copy", "Copying in device memory, counting the bytes read and the bytes written", 1,
           .reads = true, .writes = true);

/* memtest: patterns over most of the device's free memory. Each pattern is written everywhere
 * before any of it is read back, so that it must come from the memory itself and not from a cache.
 */
#include "base/mem.h"
#include "base/embed.h"
#include "base/text.h"
#include "bench/stage.h"
#include "bench/verify.h"
#include "bench/workload.h"
#include "kernels/memtest.h"

#include <inttypes.h>
#include <stdlib.h>

EMBED(patterns_source, "kernels/memtest.h");
EMBED(memtest_source, "kernels/memtest.cl");

enum {
    CHUNK_BYTES = 1 << 30,
    MAX_CHUNKS = 4096,
};

struct memtest {
    uint32_t key;
    uint64_t chunk_bytes;
    struct array *report;
    uint32_t groups_run;
};

static bool validate(const struct params *params, struct error *error)
{
    if (params_find(params, "n")->given && params_find(params, "fraction")->given)
        return FAIL(error, "invalid_parameter",
                    "params.n and params.fraction both say how much memory to test; give one");
    return true;
}

static uint64_t choose_bytes(struct plan *plan)
{
    if (params_find(&plan->params, "n")->known)
        return round_up(4 * params_count(&plan->params, "n"), 16);
    /* Memory that is shared with the host is other programs' too. */
    double usual = plan->traits->shares_host_memory ? 0.05 : 0.9;
    plan->may_shrink = !params_find(&plan->params, "fraction")->known;
    double fraction = params_choose(&plan->params, "fraction", usual / (1U << plan->shrink));
    return MAX((uint64_t)(fraction * (double)plan->free_bytes) / 16 * 16, 16);
}

/* The host's own look at the last pattern, in the first chunk. */
static struct expected last_pattern(const struct plan *plan, uint64_t word)
{
    const struct memtest *memtest = plan->state;
    return exactly(pattern_word(PATTERN_END - 1, memtest->key, 0, (uint32_t)word));
}

static void prepare(struct plan *plan)
{
    struct memtest *memtest = plan_state(plan, sizeof *memtest);
    uint64_t bytes = choose_bytes(plan);
    memtest->key = plan_key(plan);
    memtest->chunk_bytes = MIN(plan->traits->max_alloc_bytes, CHUNK_BYTES) / 16 * 16;
    memtest->report = plan_scratch(plan, ELEMENT_U32, REPORT_WORDS);
    uint64_t limit = MIN(plan->free_bytes, MAX_CHUNKS * memtest->chunk_bytes);
    if (bytes > limit)
        plan_fail(plan, RESULT_OUT_OF_MEMORY,
                  "it needs %" PRIu64 " bytes, and the limit is %" PRIu64, bytes, limit);
    for (uint64_t chunk = 0; plan_ok(plan) && chunk * memtest->chunk_bytes < bytes; chunk++) {
        uint64_t blocks = MIN(memtest->chunk_bytes, bytes - chunk * memtest->chunk_bytes) / 16;
        struct array *memory = plan_scratch(plan, ELEMENT_U32, 4 * blocks);
        if (!chunk)
            plan_expect(memory, last_pattern, 0, 16);
        plan_step(plan, PHASE_TIMED, "memtest_sweep",
                  divide_up(blocks, (uint64_t)plan->group * plan->depth),
                  ARGS(UINT(PATTERN_NONE), UINT(PATTERN_ADDRESS), ARRAY(memory), UINT(blocks),
                       UINT(chunk), UINT(memtest->key), ARRAY(memtest->report)));
    }
    plan->extra_source = patterns_source;
    plan->source = memtest_source;
    plan->one_pass = true;
    plan->work = 2.0 * (double)bytes * PATTERN_END;
    json_add_number(plan->details, "bytes", (double)bytes);
    json_add_number(plan->details, "patterns", PATTERN_END - PATTERN_ADDRESS);
}

static void sweep(struct plan *plan, unsigned old)
{
    struct memtest *memtest = plan->state;
    for (struct step *step = plan->steps; step && plan_beat(plan); step = step->next) {
        if (step->phase != PHASE_TIMED)
            continue;
        step->args[0].whole = old;
        step->args[1].whole = old + 1;
        stage_bind(plan, step);
        stage_enqueue_step(plan, step, NULL);
        stage_wait(plan, NULL);
        memtest->groups_run += (uint32_t)step->groups;
    }
}

static void report_faults(struct plan *plan, const uint32_t *report)
{
    const struct memtest *memtest = plan->state;
    double errors = report[REPORT_ERROR_WRAPS] * 0x1p32 + report[REPORT_ERRORS];
    json_add_number(plan->details, "errors", errors);
    struct mismatches lowest = {.index = UINT64_MAX};
    cJSON *faults = cJSON_AddArrayToObject(plan->details, "first_errors");
    for (size_t i = 0; i < MAX_FAULTS && (double)i < errors; i++) {
        const uint32_t *fault = report + REPORT_FAULTS + 4 * i;
        uint64_t offset = fault[0] * memtest->chunk_bytes + 4ULL * fault[1];
        char words[2][16];
        text_format(words[0], sizeof words[0], "0x%08x", fault[2]);
        text_format(words[1], sizeof words[1], "0x%08x", fault[3]);
        cJSON *entry = json_append_object(faults);
        json_add_number(entry, "offset", (double)offset);
        json_add_text(entry, "expected", words[0]);
        json_add_text(entry, "found", words[1]);
        plan_fail(plan, RESULT_WRONG, "%.0f words were wrong; at byte %" PRIu64 ", %s for %s",
                  errors, offset, words[1], words[0]);
        if (offset / 4 < lowest.index)
            lowest =
                (struct mismatches){.index = offset / 4, .expected = fault[2], .got = fault[3]};
    }
    if (errors)
        verify_report(plan, (uint64_t)errors, lowest.index, lowest.expected, lowest.got);
}

static void launch(struct plan *plan)
{
    static const uint32_t zeros[REPORT_FAULTS];
    struct memtest *memtest = plan->state;
    /* The first sweep only writes. It also sizes the launches, and so runs some groups twice. */
    sweep(plan, PATTERN_NONE);
    memtest->groups_run = 0;
    compute_write(plan->compute, memtest->report->memory, 0, sizeof zeros, zeros);
    for (unsigned old = PATTERN_ADDRESS; old < PATTERN_END; old++) {
        sweep(plan, old);
        plan->progress = 0.1 + 0.85 * old / PATTERN_END;
    }
    uint32_t *report = verify_fetch(plan, memtest->report);
    if (plan_ok(plan) && (report[REPORT_ERRORS] || report[REPORT_ERROR_WRAPS]))
        report_faults(plan, report);
    if (plan_ok(plan) && report[REPORT_GROUPS] != memtest->groups_run) {
        plan_fail(plan, RESULT_WRONG, "the device did not sweep all of the memory");
        verify_report(plan, 1, 0, memtest->groups_run, report[REPORT_GROUPS]);
    }
    free(report);
}

static void conclude(struct plan *plan, const struct result *result)
{
    (void)result;
    report_faults(plan, (const uint32_t[REPORT_WORDS]){0});
}

const struct workload memtest_workload = {
    .info = {"memtest", 1, "Address, random and walking-bit patterns over device memory", "B/s",
             .heavy = true, .tests_memory_or_link = true, .validate = validate,
             .params = PARAMS(
                 &(const struct param_spec){"fraction", PARAM_REAL,
                                            "Of free memory; 0.9, or 0.05 where it is the host's",
                                            1e-9, 0.99},
                 &(const struct param_spec){"n", PARAM_COUNT,
                                            "32-bit words, in place of a fraction", 1, 0x1p40}),
             .variants =
                 VARIANTS({"cpu", .suits = TRAIT_CPU, .group = 1, .width = 1, .depth = 16384},
                          {"portable", .group = 256, .width = 1, .depth = 8})},
    .prepare = prepare,
    .launch = launch,
    .conclude = conclude,
};

/* What is asked of an NVIDIA card, and how often. */
#include "sensors/nvml_card.h"

#include "base/clock.h"
#include "base/mem.h"

#include <math.h>

/* Most calls read shared memory, in microseconds. The others go to the card's firmware and take up
 * to milliseconds, so they wait their turn. */
enum period_ms {
    ALWAYS = 0,
    OFTEN = 5000,
    SELDOM = 30000,
    RARELY = 300000,
    HOURLY = 3600000,
};

enum {
    QUIET_MS = 10000,    /* with no look but rounds, before a costly query runs */
    QUIET_STEP_MS = 1000 /* more for each card, so that they take turns */
};

/* The call's parameters after the device. */
enum shape {
    ONE_UINT,  /* (unsigned *) */
    TWO_UINTS, /* (unsigned *, unsigned *), of which the first counts */
    UINT_OF,   /* (argument, unsigned *) */
    ONE_U64,   /* (unsigned long long *) */
    FIELD,     /* the argument is the field's id */
};

struct query {
    enum period_ms period_ms;
    unsigned flags;
    nvml_reader *read; /* or else the rest */
    const char *call;
    enum shape shape;
    unsigned argument;
    enum metric metric;
    const char *label;
    double factor;
};

/* What else decides when a query runs, and what its answer means. */
enum query_flag {
    FRESH = 1 << 0,  /* every fresh look runs it */
    WATCH = 1 << 1,  /* so does every quick reading */
    HEALTH = 1 << 2, /* an Xid, or a test, may have changed its answer */
    VITAL = 1 << 3,  /* it tells whether the card answers at all */
    COSTLY = 1 << 4, /* it takes 70 ms, so it waits until nobody is waiting for the card */
};

// clang-format off
static const struct query queries[] = {
    {ALWAYS, FRESH | VITAL, nvml_read_utilization},
    {ALWAYS, FRESH, nvml_read_memory},
    {ALWAYS, WATCH, nvml_read_throttling},
    {ALWAYS, FRESH | WATCH | VITAL, NULL, "nvmlDeviceGetTemperature", UINT_OF, NV_TEMPERATURE_GPU, METRIC_TEMPERATURE, "gpu", 1},
    {ALWAYS, 0, NULL, NULL, FIELD, NV_FI_DEV_MEMORY_TEMP, METRIC_TEMPERATURE, "memory", 1},
    {ALWAYS, FRESH | WATCH | VITAL, NULL, "nvmlDeviceGetPowerUsage", ONE_UINT, 0, METRIC_POWER, NULL, 1e-3},
    {ALWAYS, WATCH, NULL, NULL, FIELD, NV_FI_DEV_POWER_INSTANT, METRIC_POWER_INSTANT, NULL, 1e-3},
    {ALWAYS, FRESH | WATCH | VITAL, NULL, "nvmlDeviceGetClockInfo", UINT_OF, NV_CLOCK_GRAPHICS, METRIC_CLOCK, "graphics", 1e6},
    {ALWAYS, 0, NULL, "nvmlDeviceGetClockInfo", UINT_OF, NV_CLOCK_SM, METRIC_CLOCK, "sm", 1e6},
    {ALWAYS, WATCH, NULL, "nvmlDeviceGetClockInfo", UINT_OF, NV_CLOCK_MEM, METRIC_CLOCK, "memory", 1e6},
    {ALWAYS, 0, NULL, "nvmlDeviceGetClockInfo", UINT_OF, NV_CLOCK_VIDEO, METRIC_CLOCK, "video", 1e6},
    {ALWAYS, 0, NULL, "nvmlDeviceGetPerformanceState", ONE_UINT, 0, METRIC_PERFORMANCE_STATE, NULL, 1},

    {OFTEN, 0, nvml_read_activity},
    {OFTEN, 0, nvml_read_bar1},
    {OFTEN, 0, nvml_read_margin},
    {OFTEN, 0, nvml_read_fans},
    {OFTEN, FRESH | HEALTH, nvml_read_ecc},
    {OFTEN, FRESH | HEALTH, nvml_read_remapped_rows},
    {OFTEN, FRESH, nvml_read_mig},
    {OFTEN, 0, nvml_read_mig_activity},
    {OFTEN, FRESH, nvml_read_pcie_errors},
    {OFTEN, FRESH | HEALTH, NULL, NULL, FIELD, NV_FI_DEV_GET_GPU_RECOVERY_ACTION, METRIC_RECOVERY_ACTION, NULL, 1},
    {OFTEN, FRESH | HEALTH, nvml_read_fabric},
    {OFTEN, WATCH, NULL, "nvmlDeviceGetTotalEnergyConsumption", ONE_U64, 0, METRIC_ENERGY, NULL, 1e-3},
    {OFTEN, 0, NULL, "nvmlDeviceGetEncoderUtilization", TWO_UINTS, 0, METRIC_ENGINE_UTILIZATION, "encoder", 0.01},
    {OFTEN, 0, NULL, "nvmlDeviceGetDecoderUtilization", TWO_UINTS, 0, METRIC_ENGINE_UTILIZATION, "decoder", 0.01},
    {OFTEN, WATCH, NULL, "nvmlDeviceGetCurrPcieLinkGeneration", ONE_UINT, 0, METRIC_PCIE_GENERATION, NULL, 1},
    {OFTEN, WATCH, NULL, "nvmlDeviceGetCurrPcieLinkWidth", ONE_UINT, 0, METRIC_PCIE_WIDTH, NULL, 1},

    {SELDOM, 0, nvml_read_pcie_traffic},
    {SELDOM, HEALTH, nvml_read_retired_pages},
    {SELDOM, HEALTH, nvml_read_spare_rows},
    {SELDOM, HEALTH, nvml_read_sram},
    {SELDOM, HEALTH, nvml_read_repairs},
    {SELDOM, HEALTH, nvml_read_nvlinks},
    {OFTEN, 0, nvml_read_nvlink_traffic},
    {SELDOM, 0, NULL, "nvmlDeviceGetJpgUtilization", TWO_UINTS, 0, METRIC_ENGINE_UTILIZATION, "jpeg", 0.01},
    {SELDOM, 0, NULL, "nvmlDeviceGetOfaUtilization", TWO_UINTS, 0, METRIC_ENGINE_UTILIZATION, "optical_flow", 0.01},
    {SELDOM, 0, NULL, "nvmlDeviceGetEnforcedPowerLimit", ONE_UINT, 0, METRIC_POWER_LIMIT, NULL, 1e-3},
    {SELDOM, HEALTH, NULL, "nvmlDeviceGetPcieReplayCounter", ONE_UINT, 0, METRIC_PCIE_REPLAYS, NULL, 1},
    {SELDOM, 0, NULL, "nvmlDeviceGetDisplayActive", ONE_UINT, 0, METRIC_DISPLAY_ACTIVE, NULL, 1},
    {SELDOM, HEALTH, NULL, "nvmlDeviceGetRetiredPagesPendingStatus", ONE_UINT, 0, METRIC_RETIREMENT_PENDING, NULL, 1},
    {SELDOM, 0, NULL, NULL, FIELD, NV_FI_DEV_PERF_POLICY_POWER, METRIC_THROTTLED_TIME, "power_cap", 1e-9},
    {SELDOM, 0, NULL, NULL, FIELD, NV_FI_DEV_PERF_POLICY_THERMAL, METRIC_THROTTLED_TIME, "thermal", 1e-9},
    {SELDOM, 0, NULL, NULL, FIELD, NV_FI_DEV_PERF_POLICY_SYNC_BOOST, METRIC_THROTTLED_TIME, "sync_boost", 1e-9},
    {SELDOM, 0, NULL, NULL, FIELD, NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, METRIC_THROTTLED_TIME, "hw_thermal", 1e-9},
    {SELDOM, 0, NULL, NULL, FIELD, NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, METRIC_THROTTLED_TIME, "hw_power_brake", 1e-9},

    {RARELY, 0, nvml_read_licence},
    {RARELY, 0, nvml_read_guest},
    {RARELY, 0, NULL, "nvmlDeviceGetPowerManagementDefaultLimit", ONE_UINT, 0, METRIC_POWER_LIMIT_DEFAULT, NULL, 1e-3},
    {RARELY, 0, NULL, "nvmlDeviceGetEccMode", TWO_UINTS, 0, METRIC_ECC_ENABLED, NULL, 1},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxClockInfo", UINT_OF, NV_CLOCK_GRAPHICS, METRIC_CLOCK_MAX, "graphics", 1e6},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxClockInfo", UINT_OF, NV_CLOCK_SM, METRIC_CLOCK_MAX, "sm", 1e6},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxClockInfo", UINT_OF, NV_CLOCK_MEM, METRIC_CLOCK_MAX, "memory", 1e6},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxClockInfo", UINT_OF, NV_CLOCK_VIDEO, METRIC_CLOCK_MAX, "video", 1e6},
    {RARELY, 0, NULL, "nvmlDeviceGetMemoryBusWidth", ONE_UINT, 0, METRIC_MEMORY_BUS_WIDTH, NULL, 0.125},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxPcieLinkGeneration", ONE_UINT, 0, METRIC_PCIE_GENERATION_MAX, NULL, 1},
    {RARELY, 0, NULL, "nvmlDeviceGetMaxPcieLinkWidth", ONE_UINT, 0, METRIC_PCIE_WIDTH_MAX, NULL, 1},
    {RARELY, 0, NULL, "nvmlDeviceGetTemperatureThreshold", UINT_OF, NV_TEMPERATURE_THRESHOLD_SLOWDOWN, METRIC_TEMPERATURE_LIMIT, "gpu", 1},
    {RARELY, 0, NULL, "nvmlDeviceGetTemperatureThreshold", UINT_OF, NV_TEMPERATURE_THRESHOLD_MEM_MAX, METRIC_TEMPERATURE_LIMIT, "memory", 1},
    {RARELY, 0, NULL, "nvmlDeviceGetTemperatureThreshold", UINT_OF, NV_TEMPERATURE_THRESHOLD_SHUTDOWN, METRIC_TEMPERATURE_SHUTDOWN, "gpu", 1},

    {HOURLY, COSTLY, nvml_read_inforom},
};
// clang-format on

/* A query's last answer, which stands until it is due again. */
struct query_state {
    int64_t due_ms; /* 0 until it has run */
    bool expired;   /* the next round or fresh look runs it, whenever it is due */
    int code;       /* of its last call */
    struct reading values;
};

static double ask(struct nvml_card *card, const struct query *query)
{
    /* All ones is NVML's mark for a value that it does not have. */
    unsigned value = ~0U;
    unsigned other = 0;
    nvml_u64 wide = ~0ULL;
    nvml_device handle = card->handle;
    bool known = false;
    switch (query->shape) {
    case FIELD:
        return nvml_field(card, query->argument, 0);
    case ONE_U64:
        known = NVML_ASK(card, query->call, (nvml_device, nvml_u64 *), handle, &wide);
        return known && wide != ~0ULL ? (double)wide : NAN;
    case ONE_UINT:
        known = NVML_ASK(card, query->call, (nvml_device, unsigned *), handle, &value);
        break;
    case TWO_UINTS:
        known = NVML_ASK(card, query->call, (nvml_device, unsigned *, unsigned *), handle, &value,
                         &other);
        break;
    case UINT_OF:
        known = NVML_ASK(card, query->call, (nvml_device, unsigned, unsigned *), handle,
                         query->argument, &value);
        break;
    }
    return known && value != ~0U ? (double)value : NAN;
}

static void run_query(struct nvml_card *card, const struct query *query, struct query_state *state)
{
    state->values.count = 0;
    state->expired = false;
    card->last_code = NV_SUCCESS;
    if (query->read) {
        query->read(card, &state->values);
    } else {
        double value = ask(card, query);
        /* A card with no memory sensor says 0 degrees. */
        if ((query->metric != METRIC_PERFORMANCE_STATE || value != NV_PSTATE_UNKNOWN) &&
            (query->metric != METRIC_TEMPERATURE || value != 0))
            reading_set(&state->values, query->metric, query->label, value * query->factor);
    }
    state->code = card->last_code;
}

static bool is_quiet(const struct nvml_card *card, int64_t now_ms)
{
    int64_t quiet_ms = QUIET_MS + QUIET_STEP_MS * (int64_t)(card->description.index % 8);
    return now_ms - card->disturbed_ms >= report_period_ms(card->options, quiet_ms);
}

static bool is_needed(const struct nvml_card *card, const struct query *query,
                      const struct query_state *state, const struct look *look)
{
    if (query->flags & COSTLY && !is_quiet(card, look->now_ms))
        return false;
    if (look->kind == LOOK_WATCH)
        return query->flags & WATCH;
    if (state->expired)
        return true;
    return look->kind == LOOK_FRESH ? query->flags & FRESH : look->now_ms >= state->due_ms;
}

static void schedule(const struct nvml_card *card, const struct query *query,
                     struct query_state *state, int64_t now_ms)
{
    int64_t period_ms = report_period_ms(card->options, query->period_ms);
    /* The first wait differs by card, so that many cards' slow calls do not bunch. Later ones are
     * a little short, so that a round that comes early does not miss them. */
    int64_t early_ms = state->due_ms ? report_period_ms(card->options, 100)
                                     : period_ms / 8 * (card->description.index % 8);
    state->due_ms = now_ms + period_ms - early_ms;
}

/* Some sound cards give an error for one sensor, so it takes more than that. */
static enum card_failure find_failure(const struct nvml_card *card)
{
    if (card->lost)
        return CARD_FAILURE_LOST;
    unsigned answered = 0;
    unsigned failed = 0;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        int code = card->queries[i].code;
        if (!(queries[i].flags & VITAL) || nvml_is_refusal(code))
            continue;
        if (code == NV_ERROR_RESET_REQUIRED)
            return CARD_FAILURE_RESET_REQUIRED;
        answered += code == NV_SUCCESS;
        failed += code != NV_SUCCESS;
    }
    return failed >= 2 && failed >= answered ? CARD_FAILURE_UNREADABLE : CARD_FAILURE_NONE;
}

/* A failure counts only if the card gives it twice in a row. */
static enum card_failure confirm_failure(struct nvml_card *card)
{
    if (find_failure(card) == CARD_FAILURE_NONE)
        return CARD_FAILURE_NONE;
    for (size_t i = 0; i < COUNT_OF(queries) && !card->lost; i++)
        if (queries[i].flags & VITAL)
            run_query(card, &queries[i], &card->queries[i]);
    return find_failure(card);
}

/* A GPU on its processor's own chip, such as the GB10, has no link, and NVML makes one up. */
static void drop_false_link(struct reading *reading)
{
    if (reading_get(reading, METRIC_PCIE_GENERATION_MAX, NULL) != 1 ||
        reading_get(reading, METRIC_PCIE_WIDTH, NULL) != 1)
        return;
    reading_drop(reading, METRIC_PCIE_GENERATION);
    reading_drop(reading, METRIC_PCIE_GENERATION_MAX);
    reading_drop(reading, METRIC_PCIE_WIDTH);
    reading_drop(reading, METRIC_PCIE_WIDTH_MAX);
}

/* Runs the needed queries that are vital, or those that are not. */
static void run_needed(struct nvml_card *card, const struct look *look, bool vital)
{
    for (size_t i = 0; i < COUNT_OF(queries) && !card->lost; i++) {
        bool is_vital = queries[i].flags & VITAL;
        if (is_vital != vital || !is_needed(card, &queries[i], &card->queries[i], look))
            continue;
        run_query(card, &queries[i], &card->queries[i]);
        if (look->kind == LOOK_ROUND)
            schedule(card, &queries[i], &card->queries[i], look->now_ms);
    }
}

void nvml_read(struct nvml_card *card, const struct look *look, struct card_report *report)
{
    if (look->kind != LOOK_ROUND)
        card->disturbed_ms = look->now_ms;
    if (look->is_thorough)
        nvml_expire_health(card);
    /* Each call to a failed card can take seconds, so it is asked no more than is needed. */
    run_needed(card, look, true);
    if (confirm_failure(card) == CARD_FAILURE_NONE)
        run_needed(card, look, false);
    report->failure = find_failure(card);
    if (report->failure != CARD_FAILURE_NONE) {
        nvml_expire_all(card);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        reading_merge(&report->reading, &card->queries[i].values);
        if (queries[i].period_ms == ALWAYS && card->queries[i].values.count)
            report->state = CARD_UP;
    }
    if (card->says_inforom_is_corrupt)
        reading_set(&report->reading, METRIC_INFOROM_CORRUPT, NULL, 1);
    drop_false_link(&report->reading);
}

void nvml_refresh_energy(struct nvml_card *card, struct card_report *report)
{
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (queries[i].metric == METRIC_ENERGY) {
            run_query(card, &queries[i], &card->queries[i]);
            reading_merge(&report->reading, &card->queries[i].values);
        }
    }
}

void nvml_expire_health(struct nvml_card *card)
{
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (queries[i].flags & HEALTH)
            card->queries[i].expired = true;
}

void nvml_expire_all(struct nvml_card *card)
{
    if (!card->queries)
        card->queries = mem_alloc(COUNT_OF(queries) * sizeof *card->queries);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        card->queries[i].expired = true;
        card->queries[i].values.count = 0;
    }
    card->disturbed_ms = clock_now_ms();
}

#include "health/describe.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/metric.h"
#include "model/recovery_action.h"
#include "model/xid.h"

#include <math.h>
#include <string.h>

static void add_megahertz(struct buffer *text, double hertz)
{
    double megahertz = round(hertz / 1e6);
    if (megahertz >= 1000)
        buffer_printf(text, "%.0f,%03.0f", floor(megahertz / 1000), fmod(megahertz, 1000));
    else
        buffer_printf(text, "%.0f", megahertz);
}

static void add_clock(struct buffer *text, const struct cause *cause)
{
    if (isnan(cause->value)) {
        buffer_add(text, " down");
        return;
    }
    buffer_add(text, " at ");
    add_megahertz(text, cause->value);
    if (!isnan(cause->most)) {
        buffer_add(text, " of ");
        add_megahertz(text, cause->most);
    }
    buffer_add(text, " MHz");
}

static void add_link(struct buffer *text, const char *prefix, double used, double most)
{
    buffer_printf(text, "the PCIe link ran at %s%.0f of %s%.0f under load", prefix, used, prefix,
                  most);
}

static const char *const cause_words[] = {
    [CAUSE_NONE] = "the readings show no cause",
    [CAUSE_NO_SENSORS] = "no sensor shows why",
    [CAUSE_SHARED_CPU] = "other programs may have shared the CPU",
    [CAUSE_THERMAL] = "thermal throttling",
    [CAUSE_POWER_BRAKE] = "the power brake",
    [CAUSE_HARDWARE_SLOWDOWN] = "a hardware slowdown",
    [CAUSE_POWER_CAP] = "the power cap",
    [CAUSE_CLOCK_SETTING] = "a clock setting",
    [CAUSE_LOW_CLOCK] = "the clock ran",
    [CAUSE_LOW_MEMORY_CLOCK] = "the memory clock ran",
    [CAUSE_COMPUTE_UNIT] = "the error stays with one compute unit",
    [CAUSE_COMPILER] = "it repeats exactly, and on no one unit, which points to the compiler",
    [CAUSE_UNCLEAR] = "a replay and a screen showed neither a bad compute unit nor an exact repeat",
};

static void add_cause(struct buffer *text, const struct cause *cause)
{
    bool is_shown = cause->kind > CAUSE_SHARED_CPU;
    if (cause->kind == CAUSE_LINK_WIDTH)
        add_link(text, "x", cause->value, cause->most);
    else if (cause->kind == CAUSE_LINK_GENERATION)
        add_link(text, "Gen", cause->value, cause->most);
    else if (is_shown || !cause->new_driver[0])
        buffer_add(text, cause_words[cause->kind]);
    if (cause->kind >= CAUSE_THERMAL && cause->kind <= CAUSE_CLOCK_SETTING)
        buffer_add(text, " held the clock");
    if (cause->kind >= CAUSE_THERMAL && cause->kind <= CAUSE_LOW_MEMORY_CLOCK)
        add_clock(text, cause);
    if (cause->kind == CAUSE_COMPUTE_UNIT && !isnan(cause->value))
        buffer_printf(text, ", number %.0f", cause->value);
    if (cause->new_driver[0])
        buffer_printf(text, "%sthe driver changed from %s to %s", is_shown ? ", and " : "",
                      cause->old_driver, cause->new_driver);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void add_slowness(struct buffer *text, const struct evidence *evidence, const char *of)
{
    buffer_printf(text, "%s is at %.0f%% of %s: ", evidence->what,
                  floor(evidence->ratio * 100 + 1e-6), of);
    add_cause(text, &evidence->cause);
}

static void add_throttling(struct buffer *text, const struct evidence *evidence)
{
    if (!evidence->what[0]) {
        buffer_printf(text, "%s is holding the clock down", cause_words[evidence->cause.kind]);
        return;
    }
    buffer_add(text, "in a benchmark, ");
    add_cause(text, &evidence->cause);
}

static void add_loss(struct buffer *text, const struct evidence *evidence)
{
    if (evidence->value > 0)
        buffer_printf(text, "NVIDIA's driver counts %.0f card%s that it cannot open",
                      evidence->value, plural(evidence->value));
    else
        buffer_add(text, "the card has left its driver or the bus");
}

static void add_recovery(struct buffer *text, double action)
{
    if (isnan(action))
        buffer_add(text, "its driver will not read it until it is reset");
    else if (action == RECOVERY_REBOOT)
        buffer_add(text, "its driver asks for a restart of the machine");
    else if (action == RECOVERY_DRAIN_P2P)
        buffer_add(text, "its driver asks that traffic between the cards be stopped");
    else if (action == RECOVERY_DRAIN_AND_RESET)
        buffer_add(text, "its driver asks for a reset once its work has ended");
    else
        buffer_add(text, "its driver asks for a reset");
}

static bool is_from(const struct evidence *evidence, enum metric metric)
{
    const char *name = metric_table[metric].name;
    return strncmp(evidence->what, name, strlen(name)) == 0;
}

static void add_wear(struct buffer *text, const struct evidence *evidence)
{
    if (is_from(evidence, METRIC_SRAM_THRESHOLD_EXCEEDED))
        buffer_add(text, "its uncorrectable SRAM errors have passed the vendor's threshold");
    else if (is_from(evidence, METRIC_MEMORY_UNREPAIRABLE))
        buffer_add(text, "its driver says that its memory cannot be repaired");
    else if (is_from(evidence, METRIC_BAD_PAGES))
        buffer_printf(text, "%.0f bad page%s could not be taken out of use", evidence->value,
                      plural(evidence->value));
    else
        buffer_printf(text, "%.0f %s of memory have been taken out of use, and the limit is %.0f",
                      evidence->value, is_from(evidence, METRIC_REMAPPED_ROWS) ? "rows" : "pages",
                      evidence->limit);
}

static void add_xid(struct buffer *text, double code)
{
    const struct xid_info *xid = code >= 0 && code < 0x1p32 ? xid_find((unsigned)code) : NULL;
    buffer_printf(text, "Xid %.0f: %s", code, xid ? xid->description : "an unknown error");
}

static void add_fault(struct buffer *text, enum reason reason, const struct evidence *evidence)
{
    double value = evidence->value;
    switch (reason) {
    case REASON_WRONG_RESULT:
        buffer_printf(text, "%s gave a wrong result: %s", evidence->what, evidence->detail);
        /* A screen's own message has already said where its error points. */
        if (evidence->cause.kind != CAUSE_NONE && !text_starts_with(evidence->what, "screen")) {
            buffer_add(text, "; ");
            add_cause(text, &evidence->cause);
        }
        break;
    case REASON_CARD_LOST:
        add_loss(text, evidence);
        break;
    case REASON_MISSING_GPUS:
        buffer_printf(text, "OpenCL can run on %.0f of the %.0f GPUs that are expected", value,
                      evidence->limit);
        break;
    case REASON_MEMORY_WORN_OUT:
        add_wear(text, evidence);
        break;
    case REASON_UNCORRECTABLE_ECC:
        buffer_printf(text, "%.0f uncorrectable memory error%s since the driver was loaded", value,
                      plural(value));
        break;
    case REASON_HARDWARE_XID:
        add_xid(text, value);
        break;
    case REASON_RESET_FAILED:
        buffer_printf(text, "its driver could not reset it: %s", evidence->detail);
        break;
    case REASON_RESET_REQUIRED:
        add_recovery(text, value);
        break;
    case REASON_SWITCH_ERROR:
        buffer_printf(text, "the NVSwitch at %s has had a fatal error, SXid %.0f", evidence->what,
                      value);
        break;
    case REASON_NVLINK_DOWN:
        buffer_printf(text, "%.0f of its NVLinks are up, where %.0f should be", value,
                      evidence->limit);
        break;
    case REASON_MARKED:
        buffer_printf(text, "%s has marked it as faulty: %s", evidence->what, evidence->detail);
        break;
    default:
        buffer_printf(text, "%s broke off %.0f times in a row; %s", evidence->what, value,
                      evidence->detail);
    }
}

static void add_flaw(struct buffer *text, enum reason reason, const struct evidence *evidence)
{
    double value = evidence->value;
    switch (reason) {
    case REASON_THROTTLED:
        add_throttling(text, evidence);
        break;
    case REASON_POWER_CAP_STUCK:
        add_cause(text, &evidence->cause);
        if (!isnan(evidence->limit))
            buffer_printf(text, ", with a limit of %.0f W", evidence->limit);
        break;
    case REASON_LINK_NARROWED:
        add_link(text, "x", value, evidence->limit);
        break;
    case REASON_LINK_SLOW:
        add_link(text, "Gen", value, evidence->limit);
        break;
    case REASON_SLOW_COMPUTE_UNIT:
        buffer_printf(text,
                      "%.0f compute unit%s, such as number %.0f, ran much slower than the rest",
                      evidence->limit, plural(evidence->limit), value);
        break;
    case REASON_BELOW_BASELINE:
        add_slowness(text, evidence, "its baseline");
        break;
    case REASON_BELOW_SIBLINGS:
        add_slowness(text, evidence, "like cards in this machine");
        break;
    case REASON_BELOW_REFERENCE:
        add_slowness(text, evidence, "the reference for its model");
        break;
    case REASON_BELOW_CEILING:
        add_slowness(text, evidence, "what its clocks, bus and link allow");
        break;
    case REASON_RESET_ADVISED:
        add_recovery(text, value);
        break;
    case REASON_SPARE_ROWS_LOW:
        buffer_printf(text, "no spare row is left in %.0f bank%s of memory", value, plural(value));
        break;
    case REASON_REPEATED_ERRORS:
        buffer_printf(text, "%s has occurred %.0f times within a day", evidence->what, value);
        break;
    default:
        buffer_printf(text, "%s rose by %.0f, where fewer than %.0f in ten minutes are normal",
                      evidence->what, value, evidence->limit);
    }
}

void describe_finding(struct buffer *text, const struct finding *finding)
{
    static const char *const fixed_words[REASON_COUNT] = {
        [REASON_REMAP_FAILED] = "a bad row of memory could not be remapped",
        [REASON_CARD_UNREADABLE] = "its readings fail, or make no sense",
        [REASON_FABRIC_FAILED] = "it could not join the NVLink fabric, or the fabric is unhealthy",
        [REASON_FABRIC_DEGRADED] = "the NVLink fabric runs at less than its full bandwidth",
        [REASON_REMAP_PENDING] = "bad memory stays in use until the next reset",
        [REASON_INFOROM_CORRUPT] = "its InfoROM is corrupt",
    };
    if (finding->evidence.only_detail)
        buffer_add(text, finding->evidence.detail);
    else if (fixed_words[finding->reason])
        buffer_add(text, fixed_words[finding->reason]);
    else if (reason_table[finding->reason].status == HEALTH_FAULTY)
        add_fault(text, finding->reason, &finding->evidence);
    else
        add_flaw(text, finding->reason, &finding->evidence);
    if (finding->relapses > 0)
        buffer_add(text, "; it has come back after its remedy");
}

cJSON *describe_evidence(const struct finding *finding)
{
    const struct reason_info *info = &reason_table[finding->reason];
    const struct evidence *evidence = &finding->evidence;
    const struct cause *cause = &evidence->cause;
    cJSON *object = cJSON_CreateObject();
    if (info->what_key)
        json_add_text(object, info->what_key, evidence->what);
    if (info->value_key)
        json_add_number(object, info->value_key, evidence->value);
    if (info->limit_key)
        json_add_number(object, info->limit_key, evidence->limit);
    if (!isnan(evidence->ratio))
        json_add_measure(object, "ratio", evidence->ratio);
    if (cause->kind != CAUSE_NONE) {
        json_add_text(object, "cause", cause_names[cause->kind]);
        json_add_number(object, "cause_value", cause->value);
        json_add_number(object, "cause_limit", cause->most);
    }
    if (cause->new_driver[0]) {
        json_add_text(object, "old_driver_version", cause->old_driver);
        json_add_text(object, "driver_version", cause->new_driver);
    }
    if (evidence->detail[0])
        json_add_text(object, "detail", evidence->detail);
    json_add_number(object, "relapses", (double)finding->relapses);
    return object;
}

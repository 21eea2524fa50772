#include "http/metrics_health.h"

#include "base/mem.h"
#include "health/verdict.h"

#include <math.h>
#include <string.h>

static void add_reasons(struct exposition *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->reason_count; i++) {
        const struct held_reason *held = &diagnosis->reasons[i];
        enum reason reason = held->finding->reason;
        prometheus_series(out,
                          LABELS("device", diagnosis->id, "code", reason_codes[reason], "status",
                                 health_names[reason_table[reason].status]),
                          1);
    }
}

static void add_reason_details(struct exposition *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->reason_count; i++) {
        const struct held_reason *held = &diagnosis->reasons[i];
        struct buffer message = {0};
        verdict_describe_reason(&message, held);
        prometheus_series(out,
                          LABELS("device", diagnosis->id, "code",
                                 reason_codes[held->finding->reason], "action",
                                 action_names[held->action], "serial",
                                 diagnosis->known ? diagnosis->known->identity.serial : "",
                                 "message", buffer_text(&message)),
                          1);
        buffer_free(&message);
    }
}

static void add_status(struct exposition *out, const char *id, enum health status)
{
    for (enum health each = 0; each < HEALTH_COUNT; each++)
        prometheus_series(out, LABELS("device", id, "status", health_names[each]), each == status);
}

static void add_verdicts(struct exposition *out, const struct verdict *verdict)
{
    const struct diagnosis *end =
        verdict->devices ? verdict->devices + verdict->device_count : NULL;
    prometheus_family(out, "clvitals_health", "gauge", "1 for the machine's status at /health.");
    add_status(out, "", verdict->status);
    prometheus_family(out, "clvitals_device_health", "gauge",
                      "1 for a device's status at /health.");
    for (const struct diagnosis *diagnosis = verdict->devices; diagnosis != end; diagnosis++)
        add_status(out, diagnosis->id, diagnosis->status);
    prometheus_family(out, "clvitals_health_reason", "gauge",
                      "1 for each reason held against a device, or with none the machine.");
    add_reasons(out, &verdict->machine);
    for (const struct diagnosis *diagnosis = verdict->devices; diagnosis != end; diagnosis++)
        add_reasons(out, diagnosis);
    /* A family of its own, since a message that changes must not start an alert anew. */
    prometheus_family(out, "clvitals_health_reason_info", "gauge",
                      "1, with each reason's action and message, and its card's serial.");
    add_reason_details(out, &verdict->machine);
    for (const struct diagnosis *diagnosis = verdict->devices; diagnosis != end; diagnosis++)
        add_reason_details(out, diagnosis);
    prometheus_family(out, "clvitals_device_check_timestamp_seconds", "gauge",
                      "When the check suite last ran to its end on a device.");
    for (const struct diagnosis *diagnosis = verdict->devices; diagnosis != end; diagnosis++)
        if (diagnosis->known && diagnosis->known->checked_ms)
            prometheus_series(out, LABELS("device", diagnosis->id),
                              (double)diagnosis->known->checked_ms / 1000);
    prometheus_family(out, "clvitals_device_operations_screened_total", "counter",
                      "Operations that screens have checked, over the card's life.");
    for (const struct diagnosis *diagnosis = verdict->devices; diagnosis != end; diagnosis++)
        if (diagnosis->known)
            prometheus_series(out, LABELS("device", diagnosis->id),
                              diagnosis->known->operations_screened);
}

static bool is_score_of(const struct score *score, const struct device *device)
{
    return strcmp(score->listing, subjects_listing_name(device)) == 0 &&
           strcmp(score->partition, device->partition) == 0;
}

static double score_value(const struct score *score)
{
    return score->value;
}

static double score_time_s(const struct score *score)
{
    return (double)score->time_ms / 1000;
}

static double score_baseline_ratio(const struct score *score)
{
    return score->baseline_ratio;
}

static double score_ceiling_ratio(const struct score *score)
{
    return score->ceiling_ratio;
}

static void add_scores(struct exposition *out, const struct health_inputs *inputs,
                       catalogue_entry *catalogue)
{
    static const struct {
        const char *name;
        double (*read)(const struct score *score);
        const char *help;
    } families[] = {
        {"clvitals_benchmark_value", score_value,
         "The latest verified figure of a workload at its default parameters."},
        {"clvitals_benchmark_timestamp_seconds", score_time_s,
         "When clvitals_benchmark_value was measured."},
        {"clvitals_benchmark_baseline_ratio", score_baseline_ratio,
         "That figure's speed as a share of its baseline."},
        {"clvitals_benchmark_ceiling_ratio", score_ceiling_ratio,
         "That figure as a share of what the card's clocks, bus and link allow."},
    };
    const struct inventory *inventory = inputs->inventory;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        prometheus_family(out, families[i].name, "gauge", families[i].help);
        for (size_t j = 0; j < inventory->device_count; j++) {
            const struct device *device = inventory->devices[j];
            const struct subject *subject = subjects_find(inputs, device);
            if (!subject)
                continue;
            LEDGER_EACH (record, inputs->ledger, subject->holder, RECORD_SCORE) {
                const struct score *score = &record->score;
                const struct workload_info *info = families[i].read == score_value
                                                       ? catalogue_find(catalogue, score->workload)
                                                       : NULL;
                if (is_score_of(score, device))
                    prometheus_series(out,
                                      LABELS("device", device->id, "workload", score->workload,
                                             "unit", info ? info->unit : ""),
                                      families[i].read(score));
            }
        }
    }
}

void metrics_add_health(struct exposition *out, struct service *service)
{
    const struct service_view *view = service_view(service);
    struct health_inputs inputs = service_health_inputs(service);
    struct verdict verdict = verdict_reach(&inputs, (struct verdict_scope){0});
    add_verdicts(out, &verdict);
    verdict_free(&verdict);
    add_scores(out, &inputs, view->catalogue);
    double interval_s = view->settings->schedule_s;
    prometheus_single(out, "clvitals_check_interval_seconds", "gauge",
                      "bench.schedule, if it is on.", interval_s > 0 ? interval_s : NAN);
    prometheus_single(out, "clvitals_history_up", "gauge", "1 if the history can be written.",
                      view->store_trouble->kind == TROUBLE_NONE);
}

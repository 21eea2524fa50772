#include "http/metrics_health.h"

#include "base/mem.h"
#include "health/verdict.h"

#include <math.h>
#include <stddef.h>

static void add_reasons(struct exposition *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        enum reason reason = reason_of(diagnosis->findings[i]);
        if (verdict_leads_reason(diagnosis, i))
            prometheus_series(out,
                              LABELS("device", diagnosis->id, "code", reason_table[reason].code,
                                     "status", health_names[reason_table[reason].status]),
                              1);
    }
}

static void add_status(struct exposition *out, const char *id, enum health status)
{
    for (enum health each = 0; each < HEALTH_COUNT; each++)
        prometheus_series(out, LABELS("device", id, "status", health_names[each]), each == status);
}

static void add_verdicts(struct exposition *out, const struct report *report)
{
    const struct diagnosis *end = report->devices ? report->devices + report->device_count : NULL;
    prometheus_family(out, "clvitals_health", "gauge", "1 for the machine's status at /health.");
    add_status(out, "", report->status);
    prometheus_family(out, "clvitals_device_health", "gauge",
                      "1 for a device's status at /health.");
    for (const struct diagnosis *diagnosis = report->devices; diagnosis != end; diagnosis++)
        add_status(out, diagnosis->id, diagnosis->status);
    prometheus_family(out, "clvitals_health_reason", "gauge",
                      "1 for each reason held against a device, or with none the machine.");
    add_reasons(out, &report->machine);
    for (const struct diagnosis *diagnosis = report->devices; diagnosis != end; diagnosis++)
        add_reasons(out, diagnosis);
    prometheus_family(out, "clvitals_device_check_timestamp_seconds", "gauge",
                      "When the check suite last ran to its end on a device.");
    for (const struct diagnosis *diagnosis = report->devices; diagnosis != end; diagnosis++)
        if (diagnosis->check_state)
            prometheus_series(out, LABELS("device", diagnosis->id),
                              diagnosis->check_state->checked_ms / 1000);
}

static void add_scores(struct exposition *out, const struct service *service)
{
    static const struct {
        const char *name;
        size_t offset;
        double factor;
        const char *help;
    } families[] = {
        {"clvitals_benchmark_value", offsetof(struct score, value), 1,
         "The latest verified figure of a workload at its default parameters."},
        {"clvitals_benchmark_timestamp_seconds", offsetof(struct score, time_ms), 1e-3,
         "When clvitals_benchmark_value was measured."},
        {"clvitals_benchmark_baseline_ratio", offsetof(struct score, baseline_ratio), 1,
         "That figure's speed as a share of its baseline."},
        {"clvitals_benchmark_ceiling_ratio", offsetof(struct score, ceiling_ratio), 1,
         "That figure as a share of what the card's clocks, bus and link allow."},
    };
    const struct inventory *inventory = &service->inventory;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        prometheus_family(out, families[i].name, "gauge", families[i].help);
        for (size_t j = 0; j < inventory->device_count; j++) {
            const char *id = inventory->devices[j]->id;
            LEDGER_EACH (record, &service->sync.ledger, id, RECORD_SCORE) {
                const struct workload_info *info =
                    i ? NULL : catalogue_find(service->catalogue, record->key);
                const void *value = (const char *)&record->score + families[i].offset;
                prometheus_series(
                    out,
                    LABELS("device", id, "workload", record->key, "unit", info ? info->unit : ""),
                    *(const double *)value * families[i].factor);
            }
        }
    }
}

void metrics_add_health(struct exposition *out, struct service *service)
{
    struct health_inputs inputs = service_health_inputs(service);
    struct report report = verdict_reach(&inputs);
    add_verdicts(out, &report);
    verdict_free(&report);
    add_scores(out, service);
    double interval_s = service->settings->schedule_s;
    prometheus_single(out, "clvitals_check_interval_seconds", "gauge",
                      "bench.schedule, if it is on.", interval_s > 0 ? interval_s : NAN);
    prometheus_single(out, "clvitals_history_up", "gauge", "1 if the history can be written.",
                      !service->sync.trouble.code);
}

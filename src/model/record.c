#include "model/record.h"

#include "base/mem.h"

#include <stddef.h>

const char *const record_kind_names[] = {"finding", "baseline", "score", "dossier", NULL};

/* These names are the stored format: add to them, but never rename one. */
#define NUMBER(kind, name, member)                                                                 \
    {                                                                                              \
        kind, name, offsetof(struct record, member), 0                                             \
    }
#define TEXT(kind, name, member)                                                                   \
    {                                                                                              \
        kind, name, offsetof(struct record, member), sizeof((struct record *)0)->member            \
    }
static const struct field {
    enum record_kind kind;
    const char *name;
    size_t offset;
    size_t text_size; /* 0 for a number */
} fields[] = {
    NUMBER(RECORD_FINDING, "since_ms", finding.since_ms),
    TEXT(RECORD_FINDING, "job", finding.job_id),
    TEXT(RECORD_FINDING, "message", finding.message),
    TEXT(RECORD_BASELINE, "workload", baseline.workload),
    NUMBER(RECORD_BASELINE, "version", baseline.version),
    TEXT(RECORD_BASELINE, "params", baseline.params),
    NUMBER(RECORD_BASELINE, "value", baseline.value),
    NUMBER(RECORD_BASELINE, "set_ms", baseline.set_ms),
    TEXT(RECORD_BASELINE, "driver_version", baseline.driver_version),
    NUMBER(RECORD_BASELINE, "recent", baseline.recent[0]),
    NUMBER(RECORD_BASELINE, "before_recent", baseline.recent[1]),
    NUMBER(RECORD_BASELINE, "latest", baseline.latest),
    NUMBER(RECORD_BASELINE, "latest_ms", baseline.latest_ms),
    NUMBER(RECORD_BASELINE, "least_ratio", baseline.least_ratio),
    TEXT(RECORD_BASELINE, "cause", baseline.cause),
    NUMBER(RECORD_SCORE, "value", score.value),
    NUMBER(RECORD_SCORE, "time_ms", score.time_ms),
    NUMBER(RECORD_SCORE, "baseline_ratio", score.baseline_ratio),
    NUMBER(RECORD_SCORE, "ceiling_ratio", score.ceiling_ratio),
    TEXT(RECORD_CHECK_STATE, "identity", check_state.identity),
    NUMBER(RECORD_CHECK_STATE, "verified_ms", check_state.verified_ms),
    NUMBER(RECORD_CHECK_STATE, "checked_ms", check_state.checked_ms),
    NUMBER(RECORD_CHECK_STATE, "tried_ms", check_state.tried_ms),
    NUMBER(RECORD_CHECK_STATE, "strikes", check_state.strikes),
};

void record_from_json(struct record *record, const cJSON *object)
{
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        void *place = (char *)record + field->offset;
        if (field->kind == record->kind && field->text_size)
            json_copy_text(object, field->name, place, field->text_size);
        else if (field->kind == record->kind)
            *(double *)place = json_number(object, field->name);
    }
}

cJSON *record_to_json(const struct record *record)
{
    cJSON *object = cJSON_CreateObject();
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const void *place = (const char *)record + field->offset;
        if (field->kind == record->kind && field->text_size)
            json_add_text(object, field->name, place);
        else if (field->kind == record->kind)
            json_add_number(object, field->name, *(const double *)place);
    }
    return object;
}

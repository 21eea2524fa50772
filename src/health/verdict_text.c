/* A verdict as JSON, and as one line. */
#include "health/verdict.h"

#include "health/describe.h"
#include "health/hint.h"

#include <math.h>

enum {
    MOST_CLAUSES = 3 /* in the one line */
};

void verdict_describe_reason(struct buffer *text, const struct held_reason *held)
{
    describe_finding(text, held->finding);
    if (held->listing && reason_is_of_listing(held->finding->reason) &&
        (held->listing->same_as || held->listing->partition[0]))
        buffer_printf(text, " (on %s)", held->listing->id);
    if (held->more)
        buffer_printf(text, " (and %zu more like it)", held->more);
}

static void add_text_member(cJSON *object, const char *key, struct buffer *text)
{
    json_add_text(object, key, text->data);
    buffer_free(text);
}

static void add_effects(cJSON *entry, const struct held_reason *held)
{
    cJSON *list = cJSON_AddArrayToObject(entry, "effects");
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        if (!held->effects[reason])
            continue;
        cJSON *effect = json_append_object(list);
        struct buffer text = {0};
        describe_finding(&text, held->effects[reason]);
        json_add_text(effect, "code", reason_codes[reason]);
        add_text_member(effect, "message", &text);
    }
}

static void add_reasons(cJSON *object, const struct verdict *verdict,
                        const struct diagnosis *diagnosis)
{
    cJSON *list = cJSON_AddArrayToObject(object, "reasons");
    for (size_t i = 0; i < diagnosis->reason_count; i++) {
        const struct held_reason *held = &diagnosis->reasons[i];
        const struct finding *finding = held->finding;
        struct hint_target target = {.device_id = diagnosis->id,
                                     .listing_id = held->listing ? held->listing->id : NULL,
                                     .state_dir = verdict->state_dir};
        cJSON *entry = json_append_object(list);
        struct buffer text = {0};
        json_add_text(entry, "code", reason_codes[finding->reason]);
        json_add_text(entry, "status", health_names[reason_table[finding->reason].status]);
        verdict_describe_reason(&text, held);
        add_text_member(entry, "message", &text);
        json_add_text(entry, "action", action_names[held->action]);
        hint_write(&text, finding, held->action, &target);
        add_text_member(entry, "hint", &text);
        json_add_time(entry, "since", (double)held->since_ms);
        json_add_text(entry, "job", finding->job_id);
        cJSON_AddItemToObject(entry, "evidence", describe_evidence(finding));
        add_effects(entry, held);
    }
}

cJSON *verdict_to_json(const struct verdict *verdict, bool only_counted)
{
    static const struct known_card nothing = {.operations_screened = NAN};
    cJSON *page = cJSON_CreateObject();
    json_add_text(page, "status", health_names[verdict->status]);
    add_reasons(page, verdict, &verdict->machine);
    cJSON *devices = cJSON_AddArrayToObject(page, "devices");
    for (size_t i = 0; i < verdict->device_count; i++) {
        const struct diagnosis *diagnosis = &verdict->devices[i];
        if (only_counted && !diagnosis->counts)
            continue;
        const struct known_card *known = diagnosis->known ? diagnosis->known : &nothing;
        cJSON *entry = json_append_object(devices);
        json_add_text(entry, "id", diagnosis->id);
        json_add_text(entry, "name", diagnosis->device ? diagnosis->device->name : known->name);
        json_add_text(entry, "uuid", identity_uuid(&known->identity));
        json_add_text(entry, "serial", known->identity.serial);
        json_add_text(entry, "status", health_names[diagnosis->status]);
        cJSON_AddBoolToObject(entry, "counts", diagnosis->counts);
        add_reasons(entry, verdict, diagnosis);
        json_add_time(entry, "verified_at", (double)known->verified_ms);
        json_add_time(entry, "checked_at", (double)known->checked_ms);
        json_add_number(entry, "operations_screened", known->operations_screened);
    }
    return page;
}

/* The clauses of the line, which are those for the verdict's own status. */
struct clauses {
    enum health status;
    struct buffer text;
    size_t count;
};

/* Starts a clause. NULL if the line has no room for it. */
static struct buffer *start_clause(struct clauses *clauses, const char *id)
{
    if (clauses->count++ >= MOST_CLAUSES)
        return NULL;
    buffer_add_item(&clauses->text, "; ", id);
    buffer_add(&clauses->text, id[0] ? ": " : "");
    return &clauses->text;
}

static void say_reasons(struct clauses *clauses, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->reason_count; i++) {
        const struct held_reason *held = &diagnosis->reasons[i];
        enum reason reason = held->finding->reason;
        struct buffer *text = reason_table[reason].status == clauses->status
                                  ? start_clause(clauses, diagnosis->id)
                                  : NULL;
        if (!text)
            continue;
        verdict_describe_reason(text, held);
        buffer_printf(text, " [%s]", reason_codes[reason]);
    }
}

static void say_unknown(struct clauses *clauses, const struct diagnosis *diagnosis)
{
    const struct run *failure = diagnosis->failure;
    struct buffer *text = start_clause(clauses, diagnosis->id);
    if (text && failure)
        buffer_printf(text, "%s in %s: %s", result_status_names[failure->result.status],
                      failure->params.workload->name, result_explain(&failure->result));
    else if (text)
        buffer_add(text, diagnosis->device ? "it has no readings and no recent verified run"
                                           : "it was here before, and nothing shows it now");
}

static void say_verified(struct buffer *line, const struct verdict *verdict)
{
    struct buffer ids = {0};
    size_t count = 0;
    for (size_t i = 0; i < verdict->device_count; i++) {
        if (!verdict->devices[i].was_run)
            continue;
        buffer_add_item(&ids, ", ", verdict->devices[i].id);
        count++;
    }
    if (count > MOST_CLAUSES)
        buffer_printf(line, "verified %zu devices", count);
    else if (count)
        buffer_printf(line, "verified %s", ids.data);
    else
        buffer_add(line, "no reason is held");
    buffer_free(&ids);
}

char *verdict_explain(const struct verdict *verdict)
{
    struct clauses clauses = {.status = verdict->status};
    struct buffer asides = {0};
    say_reasons(&clauses, &verdict->machine);
    for (size_t i = 0; i < verdict->device_count; i++) {
        const struct diagnosis *diagnosis = &verdict->devices[i];
        if (!diagnosis->counts)
            continue;
        say_reasons(&clauses, diagnosis);
        if (verdict->status == HEALTH_UNKNOWN && diagnosis->status == HEALTH_UNKNOWN)
            say_unknown(&clauses, diagnosis);
        if (diagnosis->device && !diagnosis->device->platform)
            buffer_printf(&asides, "; %s has no OpenCL driver, and is %s by its readings",
                          diagnosis->id, health_names[diagnosis->status]);
    }
    if (verdict->status == HEALTH_UNKNOWN && (verdict->doubt || !clauses.count) &&
        start_clause(&clauses, ""))
        buffer_add(&clauses.text, verdict->doubt ? verdict->doubt : "there is no device");
    if (verdict->status == HEALTH_HEALTHY)
        say_verified(&clauses.text, verdict);
    if (clauses.count > MOST_CLAUSES)
        buffer_printf(&clauses.text, "; and %zu more", clauses.count - MOST_CLAUSES);
    buffer_add(&clauses.text, buffer_text(&asides));
    buffer_free(&asides);
    return buffer_take(&clauses.text);
}

#include "health/findings.h"

#include "base/mem.h"
#include "base/text.h"
#include "health/describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t relapse_window_ms = INT64_C(30) * 86400 * 1000;

struct judgement judgement_of(enum outcome outcome)
{
    return (struct judgement){.outcome = outcome, .evidence = evidence_none()};
}

void findings_holder(const struct occasion *at, enum reason reason, char holder[HOLDER_SIZE])
{
    const struct known_card *known = known_card_find(at->ledger, at->holder);
    if (known && reason_table[reason].is_of_slot)
        record_slot_holder(known->identity.device_id, holder);
    else
        memcpy(holder, at->holder, strlen(at->holder) + 1);
}

const struct record *findings_find(const struct occasion *at, enum reason reason, const char *topic)
{
    char holder[HOLDER_SIZE];
    char key[RECORD_KEY_SIZE];
    findings_holder(at, reason, holder);
    record_finding_key(reason, topic, key);
    return ledger_find(at->ledger, holder, RECORD_FINDING, key);
}

void findings_add_event(const struct occasion *at, enum event_kind kind, const char *code,
                        int64_t count, const char *format, ...)
{
    struct event event = {.kind = kind, .time_ms = at->wall_ms, .count = count};
    event_set_card(&event, at->ledger, at->holder);
    if (at->actor)
        event.actor = *at->actor;
    text_copy(event.code, sizeof event.code, code);
    va_list args;
    va_start(args, format);
    text_vformat(event.message, sizeof event.message, format, args);
    va_end(args);
    event_log_add(at->events, &event);
}

void findings_announce(const struct occasion *at, enum event_kind kind,
                       const struct finding *finding)
{
    struct buffer text = {0};
    describe_finding(&text, finding);
    if (kind != EVENT_CLEARED)
        buffer_printf(&text, " (action: %s)", action_names[finding->action]);
    findings_add_event(at, kind, reason_codes[finding->reason], 1, "%s", text.data);
    buffer_free(&text);
}

static size_t count_held(const struct ledger *ledger, const char *holder, enum reason reason)
{
    size_t count = 0;
    LEDGER_EACH (record, ledger, holder, RECORD_FINDING)
        count += record->finding.reason == reason;
    return count;
}

/* Sixty slow workloads are one piece of news; each fault is its own. */
static bool is_news(const struct occasion *at, const struct record *record)
{
    enum reason reason = record->finding.reason;
    return reason_table[reason].status == HEALTH_FAULTY ||
           count_held(at->ledger, record->holder, reason) == 1;
}

/* Another Xid is another fault, but a wrong result in another workload is the same one. */
static void make_remedy_key(const struct record *record, char key[RECORD_KEY_SIZE])
{
    enum reason reason = record->finding.reason;
    record_finding_key(reason, reason == REASON_HARDWARE_XID ? record_finding_topic(record) : "",
                       key);
}

void findings_end(const struct occasion *at, const struct record *finding, bool remedied)
{
    if (is_news(at, finding))
        findings_announce(at, EVENT_CLEARED, &finding->finding);
    enum reason reason = finding->finding.reason;
    bool is_last =
        reason == REASON_HARDWARE_XID || count_held(at->ledger, finding->holder, reason) == 1;
    if (remedied && is_last && reason_table[reason].steps[1]) {
        char key[RECORD_KEY_SIZE];
        make_remedy_key(finding, key);
        ledger_edit(at->ledger, finding->holder, RECORD_REMEDY, key)->remedy =
            (struct remedy){.action = finding->finding.action,
                            .time_ms = at->wall_ms,
                            .relapses = finding->finding.relapses};
    }
    ledger_erase(at->ledger, finding);
}

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static bool same_evidence(const struct evidence *a, const struct evidence *b)
{
    return same_number(a->value, b->value) && same_number(a->limit, b->limit) &&
           a->cause.kind == b->cause.kind && strcmp(a->what, b->what) == 0 &&
           strcmp(a->detail, b->detail) == 0;
}

static void begin_finding(const struct occasion *at, enum reason reason, const char *topic,
                          const struct judgement *judgement)
{
    char holder[HOLDER_SIZE];
    char key[RECORD_KEY_SIZE];
    findings_holder(at, reason, holder);
    record_finding_key(reason, topic, key);
    struct record *record = ledger_edit(at->ledger, holder, RECORD_FINDING, key);
    struct finding *finding = &record->finding;
    *finding = (struct finding){
        .reason = reason,
        .action = judgement->action ? judgement->action : reason_table[reason].steps[0],
        .since_ms = at->wall_ms,
        .evidence = judgement->evidence,
    };
    text_copy(finding->job_id, sizeof finding->job_id, at->job_id);

    make_remedy_key(record, key);
    const struct record *remedy = ledger_find(at->ledger, holder, RECORD_REMEDY, key);
    if (remedy && llabs(at->wall_ms - remedy->remedy.time_ms) < relapse_window_ms) {
        finding->relapses = remedy->remedy.relapses + 1;
        if (finding->action != ACTION_CHANGE_DRIVER)
            finding->action = reason_escalate(reason, finding->action, remedy->remedy.action);
    }
    if (is_news(at, record))
        findings_announce(at, EVENT_RAISED, finding);
}

static void renew_finding(const struct occasion *at, const struct record *old,
                          const struct judgement *judgement)
{
    /* What a diagnosis has shown outweighs another bare sighting, and a guess from a relapse. */
    enum cause_kind cause = judgement->evidence.cause.kind;
    enum cause_kind old_cause = old->finding.evidence.cause.kind;
    bool is_wrong = old->finding.reason == REASON_WRONG_RESULT;
    if (is_wrong && (old_cause == CAUSE_COMPUTE_UNIT || old_cause == CAUSE_COMPILER) &&
        cause != CAUSE_COMPUTE_UNIT)
        return;
    enum action action = is_wrong && cause == CAUSE_COMPILER
                             ? judgement->action
                             : MAX(old->finding.action, judgement->action);
    bool action_changed = action != old->finding.action;
    if (!action_changed && same_evidence(&old->finding.evidence, &judgement->evidence) &&
        (!at->job_id[0] || strcmp(old->finding.job_id, at->job_id) == 0))
        return;
    struct finding *finding =
        &ledger_edit(at->ledger, old->holder, RECORD_FINDING, old->key)->finding;
    finding->action = action;
    finding->evidence = judgement->evidence;
    finding->superseded = false;
    if (at->job_id[0])
        text_copy(finding->job_id, sizeof finding->job_id, at->job_id);
    if (action_changed)
        findings_announce(at, EVENT_ACTION_CHANGED, finding);
}

void findings_apply(const struct occasion *at, enum reason reason, const char *topic,
                    const struct judgement *judgement)
{
    if (judgement->outcome == OUTCOME_CANNOT_TELL)
        return;
    const struct record *old = findings_find(at, reason, topic);
    if (judgement->outcome == OUTCOME_CLEAR && old)
        findings_end(at, old, true);
    else if (judgement->outcome == OUTCOME_RAISE && old)
        renew_finding(at, old, judgement);
    else if (judgement->outcome == OUTCOME_RAISE)
        begin_finding(at, reason, topic, judgement);
}

static size_t dismiss_holder(const struct occasion *at, const char *holder)
{
    size_t count = 0;
    LEDGER_EACH (record, at->ledger, holder, RECORD_FINDING) {
        enum reason reason = record->finding.reason;
        if (record->borrowed)
            continue;
        count += count_held(at->ledger, holder, reason) == 1;
        findings_end(at, record, !reason_table[reason].is_state);
    }
    LEDGER_EACH (tally, at->ledger, holder, RECORD_TALLY)
        ledger_erase(at->ledger, tally);
    return count;
}

size_t findings_dismiss(const struct occasion *at)
{
    size_t count = dismiss_holder(at, at->holder);
    if (!at->holder[0])
        return count;
    char slot[HOLDER_SIZE];
    findings_holder(at, REASON_LINK_NARROWED, slot);
    return count + dismiss_holder(at, slot);
}

#include "health/event_rules.h"

#include "base/text.h"
#include "model/recovery_action.h"
#include "model/xid.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A program can hang a card, and its driver then resets it; so one or two are no fault. */
    RESET_REPEAT_LIMIT = 3
};

static struct event_judgement conclude(const struct gpu_event *event, enum reason reason,
                                       enum action action)
{
    struct event_judgement outcome = {.reason = reason, .judgement = judgement_of(OUTCOME_RAISE)};
    struct evidence *evidence = &outcome.judgement.evidence;
    outcome.judgement.action = action;
    text_copy(evidence->detail, sizeof evidence->detail, event->text);
    if (event->code) {
        evidence->value = event->code;
        text_format(outcome.topic, sizeof outcome.topic, "%u", event->code);
    }
    return outcome;
}

static struct event_judgement conclude_nothing(void)
{
    return (struct event_judgement){.judgement = judgement_of(OUTCOME_CANNOT_TELL)};
}

static struct event_judgement conclude_on_repeats(const struct gpu_event *event, const char *name,
                                                  int64_t limit)
{
    struct event_judgement outcome = conclude(event, REASON_REPEATED_ERRORS, ACTION_INSPECT);
    struct evidence *evidence = &outcome.judgement.evidence;
    text_format(evidence->what, sizeof evidence->what, "%s%s%s", name, event->code ? " " : "",
                outcome.topic);
    text_format(outcome.topic, sizeof outcome.topic, "%s %u", gpu_event_kind_names[event->kind],
                event->code);
    evidence->limit = (double)limit;
    outcome.repeat_limit = limit;
    return outcome;
}

/* Where the driver's recovery action can be read, the rule on that reading decides. Else the log's
 * line may give it. */
static struct event_judgement judge_request(const struct gpu_event *event, double recovery_action)
{
    double logged_action = gpu_event_recovery_action(event);
    if (!isnan(recovery_action) || logged_action == RECOVERY_NONE)
        return conclude_nothing();
    return conclude(event, REASON_HARDWARE_XID,
                    logged_action == RECOVERY_REBOOT ? ACTION_REBOOT : ACTION_RESET);
}

static struct event_judgement judge_xid(const struct gpu_event *event, double recovery_action)
{
    const struct xid_info *xid = xid_find(event->code);
    switch (xid ? xid->remedy : XID_IGNORE) {
    case XID_RESET_IF_DRIVER_ASKS:
        return judge_request(event, recovery_action);
    case XID_RESET:
        return conclude(event, REASON_HARDWARE_XID, ACTION_RESET);
    case XID_REBOOT:
        return conclude(event, REASON_HARDWARE_XID, ACTION_REBOOT);
    case XID_REPLACE:
        return conclude(event, REASON_HARDWARE_XID, ACTION_REPLACE);
    case XID_INSPECT:
        return conclude(event, REASON_HARDWARE_XID, ACTION_INSPECT);
    default:
        return xid && xid->repeat_limit ? conclude_on_repeats(event, "Xid", xid->repeat_limit)
                                        : conclude_nothing();
    }
}

struct event_judgement event_rule_judge(const struct gpu_event *event, double recovery_action)
{
    if (event->kind == GPU_EVENT_XID)
        return judge_xid(event, recovery_action);
    if (event->kind == GPU_EVENT_RESET)
        return conclude_on_repeats(event, "a reset by its driver", RESET_REPEAT_LIMIT);
    if (event->kind == GPU_EVENT_RESET_FAILED)
        return conclude(event, REASON_RESET_FAILED, ACTION_REBOOT);
    if (event->kind != GPU_EVENT_SXID || !event->fatal)
        return conclude_nothing();
    struct event_judgement outcome = conclude(event, REASON_SWITCH_ERROR, ACTION_REBOOT);
    struct evidence *evidence = &outcome.judgement.evidence;
    text_copy(evidence->what, sizeof evidence->what, event->pci_address);
    return outcome;
}

bool event_rule_count(struct tally *tally, const struct gpu_event *event, int64_t repeat_limit)
{
    if (llabs(event->wall_ms - tally->start_ms) >= REPEAT_WINDOW_MS)
        *tally = (struct tally){.start_ms = event->wall_ms, .start_total = NAN};
    tally->count += event->count;
    if (tally->count < repeat_limit)
        return false;
    tally->start_ms = event->wall_ms; /* so that the finding lasts for a window after the last */
    return true;
}

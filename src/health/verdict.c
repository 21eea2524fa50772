#include "health/verdict.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    OWN_FINDING_COUNT = 4
};

/* The findings of one device, before they are grouped. */
struct pile {
    const struct finding **findings;
    size_t count;
};

static bool goes_before(const struct finding *a, const struct finding *b)
{
    if (a->reason != b->reason)
        return a->reason < b->reason;
    if (a->action != b->action)
        return a->action > b->action;
    return a->since_ms < b->since_ms;
}

static void pile_add(struct pile *pile, const struct finding *finding)
{
    size_t at = pile->count++;
    pile->findings = mem_resize(pile->findings, pile->count, sizeof(struct finding *));
    for (; at && goes_before(finding, pile->findings[at - 1]); at--)
        pile->findings[at] = pile->findings[at - 1];
    pile->findings[at] = finding;
}

static void pile_add_held(struct pile *pile, const struct ledger *ledger, const char *holder)
{
    LEDGER_EACH (record, ledger, holder, RECORD_FINDING)
        pile_add(pile, &record->finding);
}

/* The earlier reason that a finding belongs under: its own, or its cause's. NULL if none. */
static struct held_reason *find_group(const struct diagnosis *diagnosis,
                                      const struct finding *finding)
{
    for (size_t i = 0; i < diagnosis->reason_count; i++) {
        struct held_reason *held = &diagnosis->reasons[i];
        if (held->finding->reason == finding->reason || reason_explains(held->finding, finding))
            return held;
    }
    return NULL;
}

/* A cause comes before its effects, and is no less grave, so grouping never hides a status. */
static void hold(struct diagnosis *diagnosis, struct pile *pile)
{
    diagnosis->reasons = pile->count ? mem_alloc(pile->count * sizeof *diagnosis->reasons) : NULL;
    for (size_t i = 0; i < pile->count; i++) {
        const struct finding *finding = pile->findings[i];
        struct held_reason *held = find_group(diagnosis, finding);
        if (!held) {
            held = &diagnosis->reasons[diagnosis->reason_count++];
            *held = (struct held_reason){.finding = finding, .since_ms = finding->since_ms};
        } else if (held->finding->reason == finding->reason) {
            held->more++;
        } else if (!held->effects[finding->reason]) {
            held->effects[finding->reason] = finding;
        }
        held->since_ms = MIN(held->since_ms, finding->since_ms);
        held->action = MAX(held->action, finding->action);
        diagnosis->status = MAX(diagnosis->status, reason_table[finding->reason].status);
    }
    free(pile->findings);
}

static bool is_in_scope(struct verdict_scope scope, const char *id)
{
    return !scope.device_ids || text_find(scope.device_ids, id) >= 0;
}

static struct diagnosis *add_device(struct verdict *verdict, const struct health_inputs *inputs,
                                    const char *id, const char *holder, enum health unless_held)
{
    verdict->devices =
        mem_resize(verdict->devices, verdict->device_count + 1, sizeof *verdict->devices);
    struct diagnosis *diagnosis = &verdict->devices[verdict->device_count++];
    *diagnosis =
        (struct diagnosis){.known = known_card_find(inputs->ledger, holder), .status = unless_held};
    memcpy(diagnosis->id, id, strlen(id) + 1);
    struct pile pile = {0};
    if (diagnosis->known) {
        char slot[HOLDER_SIZE];
        record_slot_holder(diagnosis->known->identity.device_id, slot);
        pile_add_held(&pile, inputs->ledger, holder);
        if (diagnosis->known->presence != PRESENCE_REMOVED)
            pile_add_held(&pile, inputs->ledger, slot);
    }
    hold(diagnosis, &pile);
    return diagnosis;
}

/* Live readings are evidence. So is a recent run, unless the readings have stopped since. */
static bool has_evidence(const struct health_inputs *inputs, const struct subject *subject)
{
    const struct known_card *known = known_card_find(inputs->ledger, subject->holder);
    if (subject->card && card_up(subject->card) > 0)
        return true;
    return known->verified_without_sensors && known->verified_ms > 0 &&
           llabs(inputs->wall_ms - known->verified_ms) < inputs->evidence_age_ms;
}

static void note_check(struct diagnosis *diagnosis, const struct health_inputs *inputs,
                       const struct job *check)
{
    for (size_t i = 0; check && i < check->run_count && !diagnosis->failure;
         i += check->runs_per_device) {
        const struct run *runs = &check->runs[i];
        const struct device *listing = inventory_device(inputs->inventory, runs->device_id);
        if (strcmp(listing ? device_card(listing)->id : runs->device_id, diagnosis->id) != 0)
            continue;
        diagnosis->was_run = true;
        diagnosis->failure = job_first_failure(runs, check->runs_per_device);
    }
    if (diagnosis->failure && diagnosis->status != HEALTH_FAULTY)
        diagnosis->status = HEALTH_UNKNOWN;
}

bool verdict_expects_gpu(const struct health_inputs *inputs)
{
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD)
        if (subjects_is_missed(inputs, record) &&
            !subjects_is_passed_through(inputs, &record->card))
            return true;
    return inventory_has_gpu(inputs->inventory) || inputs->unopened_count;
}

/* A CPU device never stands in for a GPU, and its troubles are not the GPUs'. */
static bool counts_for_machine(const struct health_inputs *inputs,
                               const struct diagnosis *diagnosis, bool expects_gpu)
{
    const struct device *device = diagnosis->device;
    const struct card *card = cards_find(inputs->cards, device);
    if (device->type == DEVICE_GPU)
        return diagnosis->reason_count || !card || card->state != CARD_DOWN || !diagnosis->known ||
               !subjects_is_passed_through(inputs, diagnosis->known);
    if (expects_gpu && device->type == DEVICE_CPU)
        return false;
    return diagnosis->reason_count || (!expects_gpu && device->is_default);
}

static void find_listings(struct diagnosis *diagnosis, const struct health_inputs *inputs,
                          const char *holder, const struct device *device)
{
    for (size_t i = 0; diagnosis->reasons && i < diagnosis->reason_count; i++) {
        struct held_reason *held = &diagnosis->reasons[i];
        held->listing = device->platform ? device : NULL;
        if (!reason_is_of_listing(held->finding->reason))
            continue;
        LEDGER_EACH (record, inputs->ledger, holder, RECORD_FINDING)
            if (&record->finding == held->finding)
                held->listing = subjects_find_listing(inputs, record);
    }
}

static void add_listed(struct verdict *verdict, const struct health_inputs *inputs,
                       struct verdict_scope scope)
{
    bool expects_gpu = verdict_expects_gpu(inputs);
    for (size_t i = 0; i < inputs->inventory->device_count; i++) {
        const struct device *device = inputs->inventory->devices[i];
        if (device->same_as || !is_in_scope(scope, device->id))
            continue;
        const struct subject *subject = subjects_find(inputs, device);
        if (subject && subjects_is_given_up(inputs, subject))
            continue;
        struct diagnosis *diagnosis =
            add_device(verdict, inputs, device->id, subject ? subject->holder : "",
                       subject && has_evidence(inputs, subject) ? HEALTH_HEALTHY : HEALTH_UNKNOWN);
        diagnosis->device = device;
        if (subject)
            find_listings(diagnosis, inputs, subject->holder, device);
        diagnosis->counts = scope.device_ids || counts_for_machine(inputs, diagnosis, expects_gpu);
        note_check(diagnosis, inputs, scope.check);
    }
}

/* A card that has gone keeps its reasons until it is replaced or cleared. */
static void add_absent(struct verdict *verdict, const struct health_inputs *inputs,
                       struct verdict_scope scope)
{
    LEDGER_EACH (record, inputs->ledger, NULL, RECORD_CARD) {
        const struct known_card *known = &record->card;
        if (known->presence == PRESENCE_REMOVED || !is_in_scope(scope, known->identity.device_id) ||
            subjects_find_holder(inputs->subjects, record->holder))
            continue;
        bool is_missed = subjects_is_missed(inputs, record) && !inputs->confined &&
                         !subjects_is_passed_through(inputs, known);
        if (!is_missed && !ledger_first(inputs->ledger, record->holder, RECORD_FINDING))
            continue;
        struct diagnosis *diagnosis =
            add_device(verdict, inputs, known->identity.device_id, record->holder, HEALTH_UNKNOWN);
        diagnosis->is_missed = is_missed;
        diagnosis->counts = scope.device_ids || known->is_gpu || !verdict_expects_gpu(inputs);
        note_check(diagnosis, inputs, scope.check);
    }
}

static void add_machine(struct verdict *verdict, const struct health_inputs *inputs,
                        struct verdict_scope scope)
{
    const struct reference *reference = inputs->reference;
    bool lacks_reference = reference->trouble[0] && !reference->page;
    const struct {
        enum reason reason;
        const char *why;
    } states[OWN_FINDING_COUNT] = {
        {REASON_HISTORY_UNREADABLE, inputs->unreadable},
        {REASON_HISTORY_UNWRITABLE, inputs->unwritable},
        {REASON_REFERENCE_UNREADABLE, lacks_reference ? reference->trouble : NULL},
        {REASON_PAUSED, inputs->pause}};
    struct pile pile = {0};
    if (!scope.device_ids || scope.with_machine)
        pile_add_held(&pile, inputs->ledger, "");
    verdict->own_findings = mem_alloc(OWN_FINDING_COUNT * sizeof *verdict->own_findings);
    for (size_t i = 0; i < OWN_FINDING_COUNT; i++) {
        /* A pause leaves CPU devices alone, and each card says for itself that it is unknown. */
        if (!states[i].why || (states[i].reason == REASON_PAUSED && scope.device_ids))
            continue;
        struct finding *finding = &verdict->own_findings[i];
        *finding = (struct finding){.reason = states[i].reason,
                                    .action = reason_table[states[i].reason].steps[0],
                                    .evidence = evidence_none()};
        finding->evidence.only_detail = true;
        text_copy(finding->evidence.detail, sizeof finding->evidence.detail, states[i].why);
        pile_add(&pile, finding);
    }
    hold(&verdict->machine, &pile);
}

struct verdict verdict_reach(const struct health_inputs *inputs, struct verdict_scope scope)
{
    struct verdict verdict = {.doubt = scope.doubt, .state_dir = inputs->state_dir};
    add_machine(&verdict, inputs, scope);
    add_listed(&verdict, inputs, scope);
    add_absent(&verdict, inputs, scope);
    if (!verdict.doubt && !scope.device_ids && !inventory_has_gpu(inputs->inventory))
        verdict.doubt = inputs->driver_trouble;

    /* Where a fault may have gone unseen, "degraded" would promise too much. */
    bool may_hide_fault = verdict.doubt || inputs->unreadable || inputs->unwritable;
    bool has_device = false;
    verdict.status = verdict.machine.status;
    for (size_t i = 0; i < verdict.device_count; i++) {
        const struct diagnosis *diagnosis = &verdict.devices[i];
        if (!diagnosis->counts)
            continue;
        has_device = true;
        may_hide_fault |= diagnosis->failure || diagnosis->is_missed;
        verdict.status = MAX(verdict.status, diagnosis->status);
    }
    if (verdict.status != HEALTH_FAULTY && (may_hide_fault || !has_device))
        verdict.status = HEALTH_UNKNOWN;
    return verdict;
}

struct verdict verdict_reach_card(const struct health_inputs *inputs, const char *holder)
{
    struct verdict verdict = {.state_dir = inputs->state_dir};
    const struct subject *subject = subjects_find_holder(inputs->subjects, holder);
    add_device(&verdict, inputs, known_card_find(inputs->ledger, holder)->identity.device_id,
               holder, subject && has_evidence(inputs, subject) ? HEALTH_HEALTHY : HEALTH_UNKNOWN);
    if (subject)
        find_listings(verdict.devices, inputs, holder, subject->device);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->device_count; i++)
        free(verdict->devices[i].reasons);
    free(verdict->devices);
    free(verdict->machine.reasons);
    free(verdict->own_findings);
}

#include "model/event.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/known_card.h"

#include <stdlib.h>
#include <string.h>

enum {
    FOLD_WINDOW_MS = 3600 * 1000,
    MOST_UNFOLDED = 3,
    MOST_IN_MEMORY = 2000, /* while the store fails; the daemon's log still has them all */
};

/* The history stores these names, so none may change. */
const char *const event_kind_names[] = {
    [EVENT_RAISED] = "raised",
    [EVENT_ACTION_CHANGED] = "action_changed",
    [EVENT_CLEARED] = "cleared",
    [EVENT_XID] = "xid",
    [EVENT_SXID] = "sxid",
    [EVENT_HANG] = "hang",
    [EVENT_RESET] = "reset",
    [EVENT_RESET_FAILED] = "reset_failed",
    [EVENT_CARD_ADDED] = "card_added",
    [EVENT_CARD_MOVED] = "card_moved",
    [EVENT_CARD_REMOVED] = "card_removed",
    [EVENT_DRIVER_CHANGED] = "driver_changed",
    [EVENT_PAUSED] = "paused",
    [EVENT_RESUMED] = "resumed",
    [EVENT_BASELINES_RESET] = "baselines_reset",
    [EVENT_LINK_ACCEPTED] = "link_accepted",
    [EVENT_KIND_COUNT] = NULL,
};

void event_set_card(struct event *event, const struct ledger *ledger, const char *holder)
{
    const struct known_card *known = known_card_find(ledger, holder);
    if (!known)
        return;
    text_copy(event->holder, sizeof event->holder, holder);
    text_copy(event->device_id, sizeof event->device_id, known->identity.device_id);
    text_copy(event->uuid, sizeof event->uuid, identity_uuid(&known->identity));
    text_copy(event->serial, sizeof event->serial, known->identity.serial);
}

static bool is_recent(const struct event *event, int64_t wall_ms)
{
    return llabs(wall_ms - event->time_ms) < FOLD_WINDOW_MS;
}

static bool is_repeat(const struct event *event, const struct event *earlier)
{
    return earlier->kind == event->kind && is_recent(earlier, event->time_ms) &&
           !earlier->actor.name[0] && strcmp(earlier->device_id, event->device_id) == 0 &&
           strcmp(earlier->uuid, event->uuid) == 0 && strcmp(earlier->code, event->code) == 0;
}

/* The event that this one is to be folded into, or NULL. */
static struct event *find_fold(const struct event_log *log, const struct event *event)
{
    struct event *last = NULL;
    size_t count = 0;
    for (struct event *earlier = log->first; earlier; earlier = earlier->next) {
        /* What comes back after an operator has dealt with it is news again. */
        if (earlier->actor.name[0] && strcmp(earlier->device_id, event->device_id) == 0)
            count = 0;
        if (is_repeat(event, earlier)) {
            last = earlier;
            count++;
        }
    }
    return count >= MOST_UNFOLDED && !event->actor.name[0] ? last : NULL;
}

static void remove_event(struct event_log *log, struct event **place)
{
    struct event *event = *place;
    *place = event->next;
    free(event);
    log->count--;
}

/* The oldest of the kind that there are most of, so that a storm pushes out only its own. */
static struct event **find_least_needed(struct event_log *log)
{
    size_t counts[EVENT_KIND_COUNT] = {0};
    enum event_kind commonest = log->first->kind;
    for (const struct event *event = log->first; event; event = event->next)
        if (++counts[event->kind] > counts[commonest])
            commonest = event->kind;
    struct event **place = &log->first;
    while ((*place)->kind != commonest && (*place)->next)
        place = &(*place)->next;
    return place;
}

void event_log_add(struct event_log *log, const struct event *event)
{
    int64_t count = MAX(event->count, 1);
    struct event *fold = find_fold(log, event);
    if (fold) {
        fold->count += count;
        fold->last_ms = event->time_ms;
        fold->change = ++log->changes;
        return;
    }
    if (log->first && log->count == MOST_IN_MEMORY)
        remove_event(log, find_least_needed(log));
    struct event **end = &log->first;
    while (*end)
        end = &(*end)->next;
    struct event *copy = mem_alloc(sizeof *copy);
    *copy = *event;
    job_make_id(event->time_ms, copy->id);
    copy->count = count;
    copy->last_ms = event->time_ms;
    copy->change = ++log->changes;
    copy->next = NULL;
    log->last_addition = copy->change;
    *end = copy;
    log->count++;
    if (log->on_new)
        log->on_new(copy);
}

struct event *event_log_copy_changes(const struct event_log *log)
{
    struct event *first = NULL;
    struct event **end = &first;
    for (const struct event *event = log->first; event; event = event->next) {
        if (event->change <= log->stored_changes)
            continue;
        *end = mem_alloc(sizeof *event);
        **end = *event;
        (*end)->next = NULL;
        end = &(*end)->next;
    }
    return first;
}

void event_log_mark_stored(struct event_log *log, uint64_t changes, int64_t wall_ms)
{
    log->stored_changes = changes;
    for (struct event **place = &log->first; *place;) {
        if ((*place)->change <= changes && !is_recent(*place, wall_ms))
            remove_event(log, place);
        else
            place = &(*place)->next;
    }
}

void event_list_free(struct event *first)
{
    for (struct event *next = NULL; first; first = next) {
        next = first->next;
        free(first);
    }
}

cJSON *event_to_json(const struct event *event)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", event->id);
    json_add_time(entry, "time", (double)event->time_ms);
    json_add_text(entry, "kind", event_kind_names[event->kind]);
    json_add_text(entry, "device", event->device_id);
    json_add_text(entry, "uuid", event->uuid);
    json_add_text(entry, "serial", event->serial);
    json_add_text(entry, "code", event->code);
    json_add_text(entry, "message", event->message);
    json_add_text(entry, "by", event->actor.name);
    json_add_text(entry, "note", event->actor.note);
    json_add_number(entry, "count", (double)event->count);
    json_add_time(entry, "last_time", (double)event->last_ms);
    return entry;
}

bool actor_set_note(struct actor *actor, const char *note, struct error *error)
{
    if (note && strlen(note) >= sizeof actor->note)
        return FAIL(error, "invalid_parameter", "note must be shorter than %d bytes", NOTE_SIZE);
    text_copy(actor->note, sizeof actor->note, note ? note : "");
    return true;
}

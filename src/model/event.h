/* The event log: what has happened to the cards and their verdicts, when, and at whose hand. */
#pragma once

#include "model/job.h"
#include "model/ledger.h"

enum event_kind {
    EVENT_RAISED,
    EVENT_ACTION_CHANGED,
    EVENT_CLEARED,
    EVENT_XID,
    EVENT_SXID,
    EVENT_HANG,
    EVENT_RESET,
    EVENT_RESET_FAILED,
    EVENT_CARD_ADDED,
    EVENT_CARD_MOVED,
    EVENT_CARD_REMOVED,
    EVENT_DRIVER_CHANGED,
    EVENT_PAUSED,
    EVENT_RESUMED,
    EVENT_BASELINES_RESET,
    EVENT_LINK_ACCEPTED,
    EVENT_KIND_COUNT,
};
extern const char *const event_kind_names[];

enum {
    NOTE_SIZE = 256
};

/* Who did something, and what they said about it. Both are "" for clvitals itself. */
struct actor {
    char name[ID_SIZE];
    char note[NOTE_SIZE];
};

/* The note may be NULL. False, with the error, if it is too long. */
bool actor_set_note(struct actor *actor, const char *note, struct error *error);

/* Text that is not known is "". */
struct event {
    char id[JOB_ID_SIZE];
    enum event_kind kind;
    int64_t time_ms;
    int64_t count; /* above 1, later events of its kind, device and code are folded into it */
    int64_t last_ms;
    char holder[HOLDER_SIZE]; /* its card in the ledger */
    char device_id[ID_SIZE];
    char uuid[ID_SIZE];
    char serial[ID_SIZE];
    char code[ID_SIZE]; /* a reason's, or an Xid's number */
    char message[MESSAGE_SIZE];
    struct actor actor;

    uint64_t change; /* the log's count at its last change */
    struct event *next;
};

/* Says which card the event is about. A holder that is no card's leaves it the machine's. */
void event_set_card(struct event *event, const struct ledger *ledger, const char *holder);

/* The events that are recent or not yet stored, oldest first. A zeroed struct is empty. */
struct event_log {
    struct event *first;
    size_t count;
    uint64_t changes;
    uint64_t last_addition; /* the count of changes at the last event that was not folded */
    uint64_t stored_changes;
    void (*on_new)(const struct event *event); /* not for one that is folded; may be NULL */
};

/* Adds a copy with a new id. Of the events with one kind, device and code in an hour, the fourth
 * and later only raise the third's count, unless a person caused them. A count of 0 means 1. */
void event_log_add(struct event_log *log, const struct event *event);

/* Copies of the events that are not stored, as a list for event_list_free(). */
struct event *event_log_copy_changes(const struct event_log *log);
/* Everything up to this count of changes is in the store. */
void event_log_mark_stored(struct event_log *log, uint64_t changes, int64_t wall_ms);

void event_list_free(struct event *first);

cJSON *event_to_json(const struct event *event);

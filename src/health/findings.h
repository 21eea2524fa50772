/* Applying what the rules conclude: the one place where findings begin, change and end, and where
 * each such step becomes an event. */
#pragma once

#include "health/reason.h"
#include "model/event.h"
#include "model/known_card.h"

enum outcome {
    OUTCOME_CANNOT_TELL, /* whatever is held stays as it is */
    OUTCOME_CLEAR,
    OUTCOME_RAISE,
};

/* What a rule concludes about one reason. */
struct judgement {
    enum outcome outcome;
    enum action action; /* ACTION_NONE for the reason's usual one */
    struct evidence evidence;
};

/* With no evidence yet. */
struct judgement judgement_of(enum outcome outcome);

/* Whom something is about, and when it was seen. */
struct occasion {
    struct ledger *ledger;
    struct event_log *events;
    const char *holder; /* a card's, or "" for the machine */
    const char *job_id; /* "" for a reading */
    int64_t wall_ms;
    const struct actor *actor; /* NULL for clvitals itself */
};

/* Where the reason is filed: under the occasion's card, or its slot. */
void findings_holder(const struct occasion *at, enum reason reason, char holder[HOLDER_SIZE]);

/* NULL if it is not held. */
const struct record *findings_find(const struct occasion *at, enum reason reason,
                                   const char *topic);

/* Saying the same again changes nothing. */
void findings_apply(const struct occasion *at, enum reason reason, const char *topic,
                    const struct judgement *judgement);

/* Ends a finding. If it comes back within 30 days of being `remedied`, its action escalates. */
void findings_end(const struct occasion *at, const struct record *finding, bool remedied);

/* The operator's word that the card and its slot, or the machine, has been seen to. Returns how
 * many reasons ended. */
size_t findings_dismiss(const struct occasion *at);

/* Adds an event about the occasion's card, or the machine. */
void findings_add_event(const struct occasion *at, enum event_kind kind, const char *code,
                        int64_t count, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Adds the event of a finding's being raised, changed or cleared. */
void findings_announce(const struct occasion *at, enum event_kind kind,
                       const struct finding *finding);

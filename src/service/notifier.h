/* Hands events to the courier, which runs events.command. The pipe between them is the queue. */
#pragma once

#include "base/loop.h"
#include "model/event.h"
#include "service/settings.h"

struct courier;

struct notifier {
    struct loop *loop;
    const struct settings *settings;
    const struct event_log *events;

    struct courier *couriers; /* the newest first; only it can still have its pipe */
    uint64_t told_changes;    /* the log's count, when events were last handed on */
    struct loop_timer quiet;  /* runs while events that were only folded have to wait */
    bool is_dropping;
};

/* Hands on what has happened since the last call. The first three members must be set. */
void notifier_step(struct notifier *notifier);

/* Hands on what is left. The courier is not waited for. */
void notifier_free(struct notifier *notifier);

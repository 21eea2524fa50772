/* Gives the queue's runs to devices: oldest first, one at a time on a card, and on no more cards
 * at once than bench.max_parallel. */
#pragma once

#include "model/inventory.h"
#include "model/queue.h"
#include "service/card_runner.h"
#include "service/monitor.h"

struct scheduler {
    struct card_runner_owner owner;
    const struct inventory *inventory;
    struct queue *queue;
    struct monitor *monitor;
    struct card_runner *runners;
};

/* Starts whatever can start. Runs that cannot ever start are ended through owner.on_result. */
void scheduler_dispatch(struct scheduler *scheduler);

/* Takes a job's runs off the devices, before the job is cut off. */
void scheduler_drop_job(struct scheduler *scheduler, const struct job *job);

/* Adds a problem for each engine that is wedged. */
void scheduler_report(const struct scheduler *scheduler, struct problems *problems);
size_t scheduler_wedged_count(const struct scheduler *scheduler);

/* Ends the engines, and interrupts their runs; with cards_only, not those on CPU devices. */
void scheduler_stop(struct scheduler *scheduler, bool cards_only);
bool scheduler_has_children(const struct scheduler *scheduler, bool cards_only);
void scheduler_free(struct scheduler *scheduler);

/* Gives the queue's runs to devices: oldest first, one at a time on a card, and on no more cards
 * at once than each job allows. */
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

/* How many devices may be working while one of the job's runs starts. */
size_t scheduler_parallel_limit(const struct scheduler *scheduler, const struct job *job);

/* Starts whatever can start. Runs that cannot ever start are ended through owner.on_result. */
void scheduler_dispatch(struct scheduler *scheduler);

/* Takes a run off its device, if it is on it, before the caller ends it. With `at_once`, its engine
 * is killed, and not asked to stop. */
void scheduler_drop_run(struct scheduler *scheduler, const struct run *run, bool at_once);

/* Adds a problem for each engine that is wedged. */
void scheduler_report(const struct scheduler *scheduler, struct problems *problems);
size_t scheduler_wedged_count(const struct scheduler *scheduler);

/* With cards_only, these leave out the engines of CPU devices. The runs have been dropped. */
void scheduler_stop_engines(struct scheduler *scheduler, bool cards_only);
bool scheduler_has_children(const struct scheduler *scheduler, bool cards_only);
void scheduler_free(struct scheduler *scheduler);

/* The job that is working on a run's card now; or NULL. */
const struct job *scheduler_job_on_card(struct scheduler *scheduler, const struct run *run);

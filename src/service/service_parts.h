/* What the service's own files share. Each `context` is the service. */
#pragma once

#include "service/service.h"

/* service.c */

/* After a change: applies the health rules, has it stored, and tells the listener. */
void service_announce(struct service *service);
/* Starts what can start, and then announces. */
void service_update(void *context);
/* Children call back in the middle of their own changes, so the consequences wait for the loop. */
void service_update_soon(void *context);

/* service_jobs.c */

/* Takes the jobs that have ended out of the queue. */
void jobs_retire(struct service *service);
void jobs_cut_off(struct service *service, struct job *job, enum job_state state,
                  const char *reason);
/* Queues a check of the cards that are due, and comes round again. */
void jobs_run_periodic_check(void *context);

/* For the runners (card_runner.h) and the sync. */
void jobs_on_load(void *context, const struct run *run, bool loaded);
void jobs_on_result(void *context, struct run *run, struct result *result);
void jobs_on_refused(void *context, struct job *job);

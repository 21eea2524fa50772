/* The service's members, and what its own files share. For src/service alone. */
#pragma once

#include "service/notifier.h"
#include "service/probes.h"
#include "service/scheduler.h"
#include "service/service.h"
#include "service/store_sync.h"

/* When the drivers are asked for their devices again (service_inventory.c). */
struct relisting {
    uint64_t cards_signature; /* of the cards when they last were; 0 before that is known */
    bool is_due;              /* something has changed, so what they said is out of date */
    bool is_urgent;           /* they are being asked for that reason, and not on the off chance */
    unsigned retries;
    struct loop_timer retry;
};

/* bench.schedule (service_schedule.c). */
struct periodic_check {
    struct loop_timer timer;
    uint64_t first_look; /* of the looks at the cards that are due; 0 if none are out */
};

struct service {
    struct service_view view;
    loop_callback *on_change;
    void *listener;

    struct inventory inventory;
    struct subjects subjects;
    struct reference reference;
    struct queue queue;
    struct store_sync sync;
    struct notifier notifier;
    struct monitor monitor;
    struct probes probes;
    struct scheduler scheduler;
    struct relisting relisting;
    struct periodic_check periodic_check;
    struct check *checks;

    struct loop_timer patience;
    struct loop_timer update;
    bool is_confined;
    char pause_text[MESSAGE_SIZE];  /* "" if there is no pause */
    char hidden_text[MESSAGE_SIZE]; /* the problem behind which a GPU may be hidden; or "" */
    /* As the inventory's problems have them. */
    size_t wedged_count;
    enum trouble_kind store_trouble;
};

/* Each `context` is the service. */

/* service.c: moves everything on after a change, and tells the listener. */
void service_update(void *context);
/* Children call back in the middle of their own changes, so the consequences wait for the loop. */
void service_update_soon(void *context);

/* service_inventory.c: joins what the drivers and sensors show, and ties it to the ledger. */
void inventory_rebuild(struct service *service);
/* The same, followed by an update. */
void inventory_on_change(void *context);
void inventory_relist_if_due(struct service *service);
void inventory_retry(void *context);

/* service_jobs.c */
enum submission jobs_find_room(const struct service *service, struct error *error);
struct job *jobs_enqueue(struct service *service, const struct request *request,
                         const struct device *const *devices);
/* Ends or repeats measured runs, makes way for others, and frees the jobs that are done with. */
void jobs_step(struct service *service);
void jobs_cut_off(struct service *service, struct job *job, enum job_state state,
                  const char *reason);
bool jobs_is_on_cpu(const struct service *service, const struct run *run);
/* NULL if it has no sensors. */
struct card *jobs_card_of(const struct service *service, const struct run *run);
/* Ends a run that has no result yet. With `at_once`, its engine is killed. */
void jobs_end_unmeasured(struct service *service, struct run *run, enum result_status status,
                         const char *why, bool at_once);
/* The same, at once, for all of the job's runs on that run's device. */
void jobs_end_rest_on_device(struct service *service, const struct run *run,
                             enum result_status status, const char *why);
/* For the card runners. */
void jobs_on_load(void *context, const struct run *run, bool loaded);
void jobs_on_result(void *context, struct run *run, struct result *result);
void jobs_on_late_result(void *context, const struct run *run, const struct result *result);

/* service_precedence.c: ends those of a job's runs that have to make way. */
void precedence_step(struct service *service, struct job *job);
/* Has the sensors watch for other users on the cards that scheduled work is on. */
void precedence_guard_cards(struct service *service);
/* Ends a job's runs as busy on each card where they wait behind a benchmark. */
void precedence_refuse_behind_benchmarks(struct service *service, struct job *job);
/* Interrupts the runs that are on cards. */
void precedence_leave_cards(struct service *service);

/* service_schedule.c: queues what is due on idle cards, and comes round again. */
void schedule_step(void *context);

/* service_check.c */
void checks_step(struct service *service);

/* service_health.c */
void health_read_reference(struct service *service);
void health_step(struct service *service);
char *health_describe_faults(void *context);
void health_log_event(const struct event *event);
void health_log_fault(const struct event *event);

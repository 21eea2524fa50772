/* The state that the daemon and the commands share, and the actions on it. Others may read the
 * members; only the functions here change them. Everything runs on the loop's thread. */
#pragma once

#include "health/rules.h"
#include "service/probes.h"
#include "service/scheduler.h"
#include "service/store_sync.h"

struct service {
    struct loop *loop;
    const struct settings *settings;
    catalogue_entry *catalogue;

    struct inventory inventory;
    bool ready; /* every driver, each sensor source and the store has answered, or has had five
                   seconds */
    bool stopping;

    struct queue queue;
    struct store_sync sync;
    uint64_t jobs_ended[JOB_STATE_COUNT];
    uint64_t results[RESULT_STATUS_COUNT];

    /* These go up with each change, so that a page can be kept until it is out of date. */
    uint64_t inventory_version;
    uint64_t version;
    /* Called after each change. May be set by the one listener. */
    loop_callback *on_change;
    void *listener;

    struct monitor monitor;
    struct probes probes;
    struct scheduler scheduler;
    struct loop_timer patience;
    struct loop_timer update;
    struct loop_timer periodic_check;
    size_t wedged_count;
    const char *store_trouble; /* its code, as the problems have it */
};

/* Starts listing the devices. The loop, settings and catalogue must outlive the service. */
struct service *service_start(struct loop *loop, const struct settings *settings,
                              catalogue_entry *catalogue);

/* Queues a job, which the sync owns. One from the API starts only once it is stored, and is
 * dropped if it cannot be. NULL with the error "no_device", "queue_full" or "stopping". */
const struct job *service_submit(struct service *service, const struct request *request,
                                 struct error *error);

/* Cancels a job that has not ended. False if there is no such job. */
bool service_cancel(struct service *service, const char *job_id);

/* What the health rules go by. Valid until the loop next turns. */
struct health_inputs service_health_inputs(struct service *service);

/* The id that a device has here, even if it has gone and left only records; or NULL. */
const char *service_device_id(const struct service *service, const char *id);

/* The operator's two corrections, for one device or with NULL for all. Each returns how many
 * findings or baselines it removed. */
size_t service_dismiss_reasons(struct service *service, const char *device_id);
size_t service_reset_baselines(struct service *service, const char *device_id,
                               const char *workload);

/* Lets go of the cards' drivers for this long (0 ends a pause). Runs on them are interrupted, and
 * those that have not started wait. */
void service_pause(struct service *service, int64_t duration_ms);

/* Whether a process of ours may still have a card's driver open. */
bool service_holds_drivers(const struct service *service);

/* Fails the jobs that have not ended and turns the loop until the children are gone and all is
 * stored, for at most a second and a half. */
void service_stop(struct service *service);
void service_free(struct service *service);

/* The owner of a state directory: the inventory, the readings, the jobs and the verdicts, and the
 * actions on them. Everything runs on the loop's thread. */
#pragma once

#include "health/baseline.h"
#include "health/corrections.h"
#include "health/verdict.h"
#include "service/monitor.h"
#include "store/query.h"

struct service;

/* What the service shows of itself. Only the service changes it. */
struct service_view {
    struct loop *loop;
    const struct settings *settings;
    catalogue_entry *catalogue;
    const struct inventory *inventory;
    const struct monitor *monitor;
    const struct trouble *store_trouble;

    bool settled; /* every driver, each sensor source and the store has answered */
    bool ready;   /* that has been so once, or five seconds have passed */
    bool stopping;
    size_t queue_length;
    int64_t started_ms;      /* wall clock */
    int64_t paused_until_ms; /* wall clock; 0 if there is no pause */
    uint64_t jobs_ended[JOB_STATE_COUNT];
    uint64_t results[RESULT_STATUS_COUNT];

    /* These go up with each change, so that a page can be kept until it is out of date. */
    uint64_t inventory_version;
    uint64_t version;
};

/* service.c */

/* Starts listing the devices. The loop, settings and catalogue must outlive the service. */
struct service *service_start(struct loop *loop, const struct settings *settings,
                              catalogue_entry *catalogue);

const struct service_view *service_view(const struct service *service);

/* Acts on settings that have been changed in place. */
void service_apply_settings(struct service *service);

/* The one listener is called after each change. NULL ends that. */
void service_listen(struct service *service, loop_callback *on_change, void *listener);

/* Lets go of the cards' drivers for this long (0 ends a pause). Runs on them are interrupted, and
 * those that have not started wait. */
void service_pause(struct service *service, int64_t duration_ms, const struct actor *actor);

/* Whether a process of ours may still have a card's driver open. */
bool service_holds_drivers(const struct service *service);

/* Returns a ticket, which is stored once all that is known now is on disk, or has failed to be. */
uint64_t service_flush(struct service *service);
bool service_is_stored(const struct service *service, uint64_t ticket);

/* Adds the problems with the history. */
void service_report_history(const struct service *service, struct problems *problems);

/* The query's `delivered` is set before the listener is called. The caller forgets it, at any time.
 */
struct query *service_ask(struct service *service, const struct query *question);
void service_forget(struct query *query);

/* Fails the jobs that have not ended, and turns the loop until the children are gone and all is
 * stored, for a second and a half at most. */
void service_stop(struct service *service);
void service_free(struct service *service);

/* service_jobs.c */

enum submission {
    SUBMISSION_QUEUED,
    SUBMISSION_NO_DEVICE,
    SUBMISSION_QUEUE_FULL,
    SUBMISSION_STOPPING,
};

/* Queues a job, and writes its id or the error. One from the API starts only once it is stored, and
 * is dropped if it cannot be. */
enum submission service_submit(struct service *service, const struct request *request,
                               char job_id[JOB_ID_SIZE], struct error *error);

/* A job that is still in memory, until the loop next turns; or NULL. */
const struct job *service_find_job(const struct service *service, const char *job_id);

/* Cancels a job, unless it has ended or there is none. */
void service_cancel(struct service *service, const char *job_id);

/* A command's job stays in memory until this, which cancels it if it has not ended. */
void service_release_job(struct service *service, const char *job_id);

/* Whether a wrong result is still being looked into. */
bool service_is_diagnosing(const struct service *service);

/* service_check.c */

/* The check suite, a last look at the sensors, and the verdict that comes of them. */
struct check;

/* An empty selector means the whole machine. NULL, with the outcome and the error, if the service
 * takes no job now. A selector that picks nothing is no error, but leaves the verdict unknown. */
struct check *service_check_start(struct service *service, const struct request *request,
                                  enum submission *outcome, struct error *error);
bool service_check_is_done(const struct check *check);

/* The verdict, with its "reason" in one line and its "job". The caller deletes it. */
cJSON *service_check_to_json(struct service *service, const struct check *check);

/* Cancels what is left of it, and frees it. */
void service_check_end(struct service *service, struct check *check);

/* service_health.c */

/* What the verdict goes by. Valid until the loop next turns. */
struct health_inputs service_health_inputs(struct service *service);

/* The id of the one device that an id or another selector names, even if it has gone and left only
 * records; or NULL. */
const char *service_device_id(struct service *service, const char *selector);

/* What a selector names: any device, and any card that is missed. */
struct selection {
    char **ids; /* up to a NULL */
    size_t count;
    bool is_all;       /* one of its items is "all" */
    bool with_machine; /* one is "machine" */
};

/* False, with the error, if an item names nothing; else the caller frees the selection. */
bool service_select(struct service *service, const char *selector, struct selection *selection,
                    struct error *error);
/* Whether it has any listing or partition of the card. */
bool selection_has_card(const struct selection *selection, const struct service_view *view,
                        const struct card *card);
/* Those cards, by the ids that /sensors gives them. The caller frees it. */
struct selection selection_of_cards(const struct selection *selection,
                                    const struct service_view *view);
/* Puts the listing that stands for a card in place of each second one. */
void selection_use_first_listings(struct selection *selection, const struct inventory *inventory);
void selection_free(struct selection *selection);

/* As corrections_mark(). */
bool service_mark(struct service *service, const char *device_id, const struct actor *actor);

/* The operator's two corrections. Each returns how many reasons or baselines it removed. */
size_t service_dismiss_reasons(struct service *service, const struct dismissal *dismissal);
size_t service_reset_baselines(struct service *service, struct baseline_filter filter,
                               const struct actor *actor);

/* Whether records of this kind are shown that only the system's history has, and so cannot be
 * removed here. */
bool service_has_borrowed(struct service *service, enum record_kind kind);

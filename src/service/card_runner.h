/* A physical device's place in the scheduler: the run that has it, and the one engine process that
 * may use it (engine/engine.h). */
#pragma once

#include "base/child.h"
#include "model/job.h"
#include "service/settings.h"

struct card_runner_owner {
    struct loop *loop;
    const struct settings *settings;
    /* The run is over and has left the runner. The callee takes over the result. */
    void (*on_result)(void *context, struct run *run, struct result *result);
    /* The run has put its load on the device, or taken it off. */
    void (*on_load)(void *context, const struct run *run, bool loaded);
    /* Progress was made, or the engine has become free, wedged or gone. */
    loop_callback *on_change;
    void *context;
};

/* A run's way past the busy guard (busy_wait.h). */
struct busy_wait {
    uint64_t check; /* the look that has been asked for, or 0 */
    bool had_engine;
    int64_t busy_since_ms;
    struct loop_timer timer;
    uint64_t answered_before; /* the card's last look before this run */
    char passed_job_id[JOB_ID_SIZE];
    char refused_job_id[JOB_ID_SIZE];
};

struct card_runner {
    const struct card_runner_owner *owner;
    char card_id[ID_SIZE];
    struct run *run;
    struct busy_wait wait;
    int lock; /* the card's (card_lock.h), while there is a run or an engine; or negative */

    struct child *engine;
    char engine_device_id[ID_SIZE]; /* a card may be listed by several drivers */
    bool engine_on_cpu;
    bool engine_working; /* it owes a result, perhaps for a run that was cancelled */
    bool run_sent;
    struct loop_timer timer; /* the run's time limit, or how long an idle engine stays */
    struct card_runner *next;
};

struct card_runner *card_runner_new(const struct card_runner_owner *owner, const char *card_id);
void card_runner_free(struct card_runner *runner);

/* Gives a free runner to a run. */
void card_runner_assign(struct card_runner *runner, struct run *run);

/* Gives up the card's lock, if nothing of ours needs the card any more. */
void card_runner_release_if_idle(struct card_runner *runner);

bool card_runner_is_wedged(const struct card_runner *runner);

/* Whether a run could be sent now. It clears away an engine that is for another driver. */
bool card_runner_make_ready(struct card_runner *runner, const struct device *device);

/* Starts runner->run, and an engine if there is none. free_bytes is 0 if unknown. */
void card_runner_send(struct card_runner *runner, const struct device *device, uint64_t free_bytes);

/* Ends runner->run with no figures. */
void card_runner_fail(struct card_runner *runner, enum result_status status, const char *format,
                      ...) __attribute__((format(printf, 3, 4)));

/* Lets go of runner->run with no result, and has the engine stop working on it. */
void card_runner_drop_run(struct card_runner *runner);

void card_runner_stop_engine(struct card_runner *runner);

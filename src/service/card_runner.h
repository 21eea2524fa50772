/* A physical device's place in the scheduler: the run that has it, and the one engine process that
 * may use it (engine/engine.h). */
#pragma once

#include "base/child.h"
#include "model/job.h"
#include "service/probes.h"

struct card_runner_owner {
    struct loop *loop;
    const struct settings *settings;
    struct probes *probes;
    /* The run is over and has left the runner. The callee takes over the result. */
    void (*on_result)(void *context, struct run *run, struct result *result);
    /* The engine had finished a run by the time it heard that the run was dropped. */
    void (*on_late_result)(void *context, const struct run *run, const struct result *result);
    /* The run has put its load on the device, or taken it off. */
    void (*on_load)(void *context, const struct run *run, bool loaded);
    /* Progress was made, or the engine has become free, wedged or gone. */
    loop_callback *on_change;
    void *context;
};

/* A run's way past the busy guard (busy_wait.h). */
struct busy_wait {
    enum busy_wait_state {
        WAIT_TO_LOOK,
        WAIT_FOR_LOOK,  /* until the answer comes, or the timer ends */
        WAIT_TO_SETTLE, /* until the timer ends */
    } state;
    uint64_t look;
    bool had_engine; /* when that look was asked for */
    struct loop_timer timer;
    char passed_job_id[JOB_ID_SIZE];
};

enum runner_state {
    RUNNER_FREE,
    RUNNER_ASSIGNED, /* its run has not been sent yet */
    RUNNER_WORKING,
    RUNNER_DROPPING, /* the engine still owes the result of a run that was dropped */
};

struct card_runner {
    const struct card_runner_owner *owner;
    char card_id[ID_SIZE];
    enum runner_state state;
    struct run *run;         /* NULL while it is free */
    int64_t sent_ms;         /* monotonic */
    int64_t worked_until_ms; /* monotonic; when the engine's last result came */
    struct busy_wait wait;
    int lock; /* the card's (card_lock.h), while there is a run or an engine; or negative */

    struct child *engine;
    char engine_device_id[ID_SIZE]; /* a card may be listed by several drivers */
    bool on_cpu;
    bool keeps_engine;       /* for a moment after its run, in case another comes */
    int64_t engine_left_ms;  /* monotonic */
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

/* Whether the run could be sent now. It clears away an engine that is for another driver. */
bool card_runner_make_ready(struct card_runner *runner, const struct device *device);

/* Starts runner->run, and an engine if there is none. free_bytes is 0 if unknown. */
void card_runner_send(struct card_runner *runner, const struct device *device, uint64_t free_bytes);

/* Ends runner->run with no figures. */
void card_runner_fail(struct card_runner *runner, enum result_status status, enum blame blame,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Lets go of runner->run, which the caller ends, and has the engine stop working on it. */
void card_runner_drop_run(struct card_runner *runner);

/* Ends the engine: at once, or if it owes a result, when that has come. */
void card_runner_stop_engine(struct card_runner *runner);

/* The one poll loop of a process: it owns every descriptor, timer and signal that is waited for.
 * Callers own the watch and timer structs, and stop them before freeing them. A callback may start
 * and stop any of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void loop_callback(void *context);

struct loop_watch {
    int fd;
    short events; /* as for poll(); may be changed at any time */
    loop_callback *on_ready;
    void *context;
    short ready;
    struct loop_watch *next;
};

struct loop_timer {
    loop_callback *on_due; /* NULL for a timer that only ends a turn */
    void *context;
    bool running;
    int64_t due_ms;
    struct loop_timer *next;
};

struct loop;

/* Blocks SIGTERM, SIGINT, SIGCONT and SIGCHLD, which from then on arrive through the loop. */
struct loop *loop_new(void);
void loop_free(struct loop *loop);

void loop_watch(struct loop *loop, struct loop_watch *watch);
void loop_unwatch(struct loop *loop, struct loop_watch *watch);

/* Starts or restarts a timer, which fires once. */
void loop_start_timer(struct loop *loop, struct loop_timer *timer, int64_t delay_ms);
void loop_stop_timer(struct loop *loop, struct loop_timer *timer);

/* Waits for the next events and runs their callbacks. */
void loop_turn(struct loop *loop);

/* Turns the loop for this long. */
void loop_sleep(struct loop *loop, int64_t duration_ms);

/* Whether SIGTERM or SIGINT has come. */
bool loop_interrupted(const struct loop *loop);

/* From now on SIGHUP does not end the process. The second tells of each one once. */
void loop_catch_hangups(struct loop *loop);
bool loop_take_hangup(struct loop *loop);

/* Whether this process has been stopped or frozen at some time since then (monotonic). */
bool loop_was_suspended_since(const struct loop *loop, int64_t since_ms);

/* Calls back once, when a child process has ended and been reaped. */
struct loop_reaper {
    int pid;
    int status; /* as from waitpid() */
    loop_callback *on_exit;
    void *context;
    struct loop_reaper *next;
};
void loop_reap(struct loop *loop, struct loop_reaper *reaper);
void loop_abandon(struct loop *loop, struct loop_reaper *reaper);

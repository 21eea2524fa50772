/* A child process: this binary again in another role, spoken to in JSON lines (message.h).
 * Nothing here blocks. parent.h is the other side. */
#pragma once

#include "base/loop.h"
#include "base/message.h"

struct child;

struct child_end {
    bool asked;            /* child_stop() or child_kill() came first */
    bool timed_out;        /* it was killed at its deadline */
    bool killed_by_others; /* by a person, or by the kernel when memory ran out */
    char reason[160];      /* such as "was killed by signal 6 (Aborted)" */
};

struct child_handlers {
    /* The message is the child's, and untrusted. None arrives after child_stop(). False,
     * for one that is no part of the protocol, kills the child. */
    bool (*on_message)(void *context, const cJSON *message);
    /* The child was killed but cannot be reaped: it is stuck in the kernel. */
    void (*on_wedged)(void *context, const struct child_end *end);
    /* The child is gone, and is freed when this returns. */
    void (*on_exit)(void *context, const struct child_end *end);
};

/* Runs `clvitals ROLE` with the NULL-terminated NAME=VALUE pairs put over our own environment.
 * NULL on error. */
struct child *child_spawn(struct loop *loop, const char *role, char *const *variables,
                          const struct child_handlers *handlers, void *context,
                          struct error *error);

/* From now on, these handlers hear from it. */
void child_hand_over(struct child *child, const struct child_handlers *handlers, void *context);

/* Queues a message and deletes it. */
void child_send(struct child *child, cJSON *message);

/* Kills the child unless this is called again, or cleared, within the time. */
void child_set_deadline(struct child *child, int64_t timeout_ms);
void child_clear_deadline(struct child *child);

/* Asks the child to end, and kills it if it has not done so soon. */
void child_stop(struct child *child);
void child_kill(struct child *child);

/* Whether it has been asked to end or killed. */
bool child_is_ending(const struct child *child);
bool child_is_wedged(const struct child *child);
int child_pid(const struct child *child);

/* Kills and frees a child without waiting for it or calling back, when this process is ending. */
void child_abandon(struct child *child);

/* A child's view of the server that spawned it. child.h is the other side. */
#pragma once

#include "base/message.h"

/* Ties this process's life to the server's and names it. False if no server spawned it. */
bool parent_attach(const char *role);

/* Names it anew, when it takes on another role. */
void parent_take_role(const char *role);

/* Sends a message and deletes it; the process ends if the server has gone. One thread at a time. */
void parent_send(cJSON *message);

/* The next message, which the caller deletes, or NULL after timeout_ms (negative: never). Sets
 * *closed when the server has asked this process to stop. `input` keeps bytes between calls. */
cJSON *parent_receive(struct buffer *input, int timeout_ms, bool *closed);

/* Ends the process without running a driver's exit handlers, which may hang. */
_Noreturn void parent_leave(void);

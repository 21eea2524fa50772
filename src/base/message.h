/* The wire format between the server and its children: one JSON object a line, capped in size. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

enum {
    MESSAGE_FD = 3, /* the child's end; drivers print to standard output */
    MESSAGE_MAX_BYTES = 1 << 20,
};

/* A new message of this type, for the caller to fill in and send. */
cJSON *message_new(const char *type);
bool message_is(const cJSON *message, const char *type);

typedef void message_handler(void *context, const cJSON *message);

/* Calls the handler for the message's type. The NULL-terminated names and the handlers are both
 * indexed by the protocol's enum. False if the type is none of those. */
bool message_dispatch(const char *const *names, message_handler *const *handlers, void *context,
                      const cJSON *message);

/* Appends a message to the bytes to be sent, and deletes it. */
void message_put(struct buffer *output, cJSON *message);

/* Takes the first whole message out of the bytes received; the caller deletes it. NULL if there is
 * none yet, or with error->code set if the bytes are not a message. */
cJSON *message_take(struct buffer *input, struct error *error);

/* Reads once from the descriptor. Returns what read() does. */
long message_fill(struct buffer *input, int fd);

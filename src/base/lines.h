/* The wire format between the server and its children: one JSON object a line, capped in size. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

enum {
    LINES_FD = 3, /* the child's end; drivers print to standard output */
    LINES_MAX_BYTES = 1 << 20,
};

/* A new message of this type, for the caller to fill in and send. */
cJSON *lines_message(const char *type);
bool lines_is(const cJSON *message, const char *type);

/* Appends a message to the bytes to be sent, and deletes it. */
void lines_put(struct buffer *output, cJSON *message);

/* Takes the first whole message out of the bytes received; the caller deletes it. NULL if there is
 * none yet, or with error->code set if the bytes are not a message. */
cJSON *lines_take(struct buffer *input, struct error *error);

/* Reads once from the descriptor. Returns what read() does. */
long lines_fill(struct buffer *input, int fd);

/* Requests to an owner, in HTTP over its Unix socket. Each call waits for its reply. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "base/loop.h"

struct connection {
    struct loop *loop;
    int fd; /* -1 once it is closed or broken */
};

struct call_options {
    const char *method;
    const char *path;
    cJSON *body;      /* or NULL; the call deletes it */
    int64_t limit_ms; /* for the reply. After SIGINT or SIGTERM, two seconds are the most */
    /* That signal closes our side, which has the owner stop and answer with what it has. */
    bool hangs_up;
};

struct response {
    int status;         /* 0 if there was no reply */
    struct buffer text; /* as it was sent, with every digit of its integers */
    cJSON *json;
    struct error error; /* has a code, unless the status is one of success */
};

/* The caller frees the response. */
struct response connection_call(struct connection *connection, struct call_options options);
void response_free(struct response *response);

void connection_close(struct connection *connection);

/* Adds ?name=value or &name=value to a path, unless the value is NULL. */
void path_add_argument(struct buffer *path, const char *name, const char *value);
/* Adds text as one segment or value. */
void path_add_escaped(struct buffer *path, const char *text);

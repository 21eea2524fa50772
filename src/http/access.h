/* Who may write, and which web origins may use the API. No I/O but reading the token. */
#pragma once

#include "base/error.h"

enum {
    TOKEN_SIZE = 512
};

struct access {
    char token[TOKEN_SIZE]; /* "" if none is configured; zeroed to its end */
    bool secure;            /* the daemon speaks HTTPS */
    char *origins;          /* in lower case, with spaces between them; or NULL */
};

/* Each includes those before it. */
enum privilege {
    PRIVILEGE_READ,
    PRIVILEGE_RUN,      /* starting and cancelling jobs */
    PRIVILEGE_OPERATOR, /* changing a verdict, or what it rests on */
    PRIVILEGE_FORCE,    /* running on a card that others are using */
};

/* What a request shows of its sender. A header that is absent is NULL. */
struct caller {
    bool from_socket; /* the Unix one */
    bool from_loopback;
    bool is_operator; /* root, our own user, or a member of our group */
    const char *host;
    const char *origin;
    const char *authorization;
    const char *forwarding_header; /* the name of one that is present */
};

/* token_file may be "". Even after a failure, the caller frees the access. */
bool access_init(struct access *access, const char *token_file, const char *origins,
                 struct error *error);

void access_free(struct access *access);

bool access_allows_origin(const struct access *access, const char *origin);

/* The error is "unauthorized" if a token would help, and "forbidden" if not. */
bool access_allows(const struct access *access, const struct caller *caller,
                   enum privilege privilege, struct error *error);

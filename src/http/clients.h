/* Keeps slow and idle clients from holding the server's connections. libmicrohttpd counts only
 * silence, and past its limit leaves newcomers unanswered. For src/http alone. */
#pragma once

#include "base/loop.h"
#include "model/job.h"

#include <stddef.h>
#include <sys/queue.h>

enum {
    CLIENT_TIME_LIMIT_S = 30,     /* to send a request, and again to read its reply */
    CLIENTS_MAX_BYTES = 32 << 20, /* of bodies and replies under way, for all together */
};

struct client {
    int fd;
    bool is_local;            /* it came by the Unix socket */
    char job_id[JOB_ID_SIZE]; /* of the job that ends with this connection; or "" */
    bool timed;
    int64_t since_ms;
    size_t bytes;
    TAILQ_ENTRY(client) link;
};

struct clients {
    struct loop *loop;
    size_t limit;
    size_t count;
    size_t bytes;
    TAILQ_HEAD(, client) timed; /* longest first */
    struct loop_timer timer;
};

void clients_init(struct clients *clients, struct loop *loop, size_t limit);

/* Past the limit, the client that has been idle or slow for longest is shut out. */
struct client *clients_add(struct clients *clients, int fd);
void clients_remove(struct clients *clients, struct client *client);

/* Sets how much memory the client holds. Past the limit, the others that have held theirs for
 * longest are shut out. */
void clients_charge(struct clients *clients, struct client *client, size_t bytes);

void clients_restart_clock(struct clients *clients, struct client *client);
/* While it is the client that waits for us. */
void clients_stop_clock(struct clients *clients, struct client *client);

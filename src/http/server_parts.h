/* What the server's two files share. */
#pragma once

#include "http/exchange.h"
#include "http/server.h"

enum {
    MAX_WAITING = 256
};

struct call;

/* The TCP port, or the Unix socket. Each has its own limits, so that a flood on one leaves the
 * other open. */
struct door {
    struct site *site;
    struct server *server;
    struct MHD_Daemon *daemon;
    struct loop_watch watch;
    struct loop_timer timer; /* runs the library */
    struct clients clients;
    LIST_HEAD(, call) waiting;
    unsigned waiting_count; /* by choice, and not for the store */
    bool has_lost_client;   /* in the library's current run */
    bool is_retired;        /* another has taken its socket, and it ends with its last client */
    bool closing;
    struct door *next;
};

/* call.c: one request, from its head to its reply. The first two are the library's callbacks, and
 * their context is the door. */
enum MHD_Result call_on_request(void *context, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state);
void call_on_completed(void *context, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode reason);

/* Resumes the calls whose wait is over. */
void calls_wake(struct door *door);
void calls_end_waits(struct door *door);

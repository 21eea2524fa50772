/* One request as the routes see it, and its waits. For src/http alone. */
#pragma once

#include "base/buffer.h"
#include "http/access.h"
#include "http/clients.h"
#include "http/idempotency.h"
#include "http/page.h"
#include "service/service.h"

enum page_id {
    PAGE_PLATFORMS,
    PAGE_DEVICES,
    PAGE_WORKLOADS,
    PAGE_SENSORS,
    PAGE_HEALTH,
    PAGE_METRICS,
    PAGE_HEALTHZ,
    PAGE_FIRST_FILE,
    MAX_FILES = 40,
    PAGE_COUNT = PAGE_FIRST_FILE + MAX_FILES,
};

/* What all exchanges share. */
struct site {
    struct service *service;
    const struct service_view *view;
    struct access access;
    const cJSON *setup;
    const struct clients *local_clients;
    struct page pages[PAGE_COUNT];
    bool faulty; /* as PAGE_HEALTH has it */
    int64_t started_wall_ms;
    int64_t awaited_until_ms; /* see get_owner() */
    struct idempotency job_keys;
};

struct exchange;
typedef bool exchange_condition(const struct exchange *exchange);

struct exchange {
    struct site *site;
    struct client *client;
    struct MHD_Connection *connection;
    const char *method;
    const char *path;
    char id[SELECTOR_SIZE]; /* the path's {id} */
    struct buffer body;
    enum privilege granted;
    struct actor actor; /* named once an operator's privilege is granted */
    enum MHD_Result outcome;
    size_t reply_bytes;

    /* For a route that waits, and is then called again. */
    exchange_condition *until;
    int64_t wait_ms;
    bool on_store; /* that wait cannot be done without */
    bool waited;   /* the time of one that can was up, or there is no room for it */
    bool stalled;  /* the store's time was up */
    bool acted;
    int64_t deadline_ms;
    char job_id[ID_SIZE];
    struct result_choice results;
    uint64_t ticket; /* from service_flush() */
    size_t removed;
    cJSON *marked; /* owned */
    struct usage_filter usage_filter;
    struct query *query;          /* owned */
    struct check *check;          /* owned */
    struct report_draft *report;  /* owned */
    struct selection usage_cards; /* owned */
};

/* True if the route is to return without a reply: it is called again when the condition holds, or
 * the time is up. False if either is so already. */
bool exchange_wait(struct exchange *exchange, exchange_condition *until, int64_t limit_ms);

/* False if the route is to return: it is called again when the condition holds, or it has been
 * answered with an error because the store took too long. */
bool exchange_await_store(struct exchange *exchange, exchange_condition *until);

/* The same, until all that the service knew at the first call is on disk or has failed to be. */
bool exchange_await_flush(struct exchange *exchange);

/* Asks the store, unless that has been done, and waits as above. The caller forgets the query. */
struct query *exchange_ask(struct exchange *exchange, const struct query *question);

/* Frees what the exchange owns. */
void exchange_end(struct exchange *exchange);

/* routes_report.c. NULL does nothing. */
void report_draft_free(struct report_draft *draft);

/* NULL if the request has none. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* Reads the query's values into the places of their NULL-terminated names; an absent one is NULL.
 * If it has another name, or one twice, this replies with the error and returns false. */
bool exchange_query(struct exchange *exchange, const char *const *names, const char **values);

/* Reads a value of the query, unless it is NULL; or replies with the error and returns false. A
 * name with no value is true. */
bool exchange_read_flag(struct exchange *exchange, const char *name, const char *text, bool *flag);

/* The same for a time, which is in seconds since 1970, as RFC 3339 has it, or a duration before
 * now. */
bool exchange_read_time(struct exchange *exchange, const char *name, const char *text,
                        int64_t *wall_ms);

/* Turns the value of ?workload, unless it is NULL, into the catalogue's own name; or replies with
 * the error and returns false. */
bool exchange_read_workload(struct exchange *exchange, const char **name, bool or_suite);

/* Reads a selector, where NULL is the same as "all"; or replies with the error and returns false.
 * After true, the caller frees the selection. */
bool exchange_read_devices(struct exchange *exchange, const char *selector,
                           struct selection *selection);

/* A command's side of the owner: finding or starting one, asking it, and leaving it. */
#pragma once

#include "app/command.h"
#include "app/connection.h"

struct client {
    struct invocation *invocation;
    struct connection connection;
    cJSON *setup;       /* ours */
    cJSON *owner_setup; /* as it last told us */
    int log;            /* of an owner that we have started; or -1 */
    bool has_settled;
    bool is_patient;  /* it waits for a private owner that is in its way */
    int64_t limit_ms; /* of each call; or 0 for as long as an owner may need */
};

/* Joins the owner of the state directory, or starts one. Even after a failure, the caller closes
 * the client. */
bool client_open(struct client *client, struct invocation *invocation, struct error *error);

/* The same in one try, which waits for nobody. */
bool client_try_open(struct client *client, struct invocation *invocation, struct error *error);

/* Joins a daemon, and fails if none is running. */
bool client_open_daemon(struct client *client, struct invocation *invocation, struct error *error);

/* Opens a client in one of those ways, runs the function, and closes it. Returns the exit status.
 */
int client_run(struct invocation *invocation,
               bool (*open)(struct client *, struct invocation *, struct error *),
               int (*run)(struct client *client));

/* Starts an owner that only lists what this process's environment shows. */
bool client_open_inventory(struct client *client, struct invocation *invocation,
                           struct error *error);

/* The call deletes the body, which may be NULL. The caller frees the response. */
struct response client_call(struct client *client, const char *method, const char *path,
                            cJSON *body);

/* Waits until all that we have done is judged and stored, and logs any trouble with the history. */
void client_settle(struct client *client);

/* If that ends a private owner, this waits until it has let go of the cards. */
void client_close(struct client *client);

/* client_queries.c */

/* A GET. `arguments` are names and values in turn up to a NULL name; a NULL value is left out. */
struct response client_get(struct client *client, const char *route, const char *const *arguments);

/* The same for a list that comes in pages, newest first, under the route's name. It gathers at most
 * `most` entries, and ends before the one with the id `known`, which may be NULL. */
struct response client_get_list(struct client *client, const char *route,
                                const char *const *arguments, size_t most, const char *known);

/* client_jobs.c */

/* Fills in what a request for a job takes from this command: its devices and its limits. A command
 * that sees fewer cards than the owner does names its own. `selector` may be NULL, and `fallback`
 * is what that means among this command's own cards. */
bool client_place_job(struct client *client, cJSON *request, const char *selector,
                      const char *fallback, struct error *error);

/* The limits alone. */
void client_add_limits(const struct client *client, cJSON *request);

/* Whether a command has to name its own cards, and so the owner's default would be other cards than
 * ours. */
bool client_is_confined(const struct client *client);

/* Runs a job to its end. Each result goes to the callback, which may be NULL, in the job's order.
 * The request is deleted. Returns the whole job, or the failure. SIGINT or SIGTERM cancels it. */
struct job_listener {
    void (*on_result)(void *context, const cJSON *result);
    void (*on_progress)(void *context, const cJSON *job);
    void *context;
};
struct response client_run_job(struct client *client, cJSON *request, struct job_listener listener);

/* Checks the command's devices, and returns the verdict. SIGINT or SIGTERM cuts it short, and
 * closes the connection. */
struct response client_run_check(struct client *client);

#include "app/client.h"

#include "app/config.h"
#include "app/ownership.h"
#include "app/private_owner.h"
#include "app/setup.h"
#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GREETING_LIMIT_MS = 10000,
    OPENING_LIMIT_MS = 30000,
    EXPLAIN_AFTER_MS = 2000,
    RETRY_MS = 10,
    STORE_LIMIT_MS = 30000,   /* on top of the drivers' time; the owner gives up sooner */
    SETTLE_LIMIT_MS = 150000, /* likewise */
    LEAVING_LIMIT_MS = 2000,
};

enum attempt {
    ATTEMPT_JOINED,
    ATTEMPT_AGAIN, /* the error says what we are waiting for */
    ATTEMPT_FAILED,
};

static void begin(struct client *client, struct invocation *invocation)
{
    *client = (struct client){.invocation = invocation,
                              .connection = {.loop = invocation->loop, .fd = -1},
                              .setup = setup_describe(&invocation->settings),
                              .log = -1};
}

static bool ask_owner(struct client *client, const char *path, int64_t limit_ms,
                      struct error *error)
{
    struct response response =
        connection_call(&client->connection,
                        (struct call_options){.method = "GET", .path = path, .limit_ms = limit_ms});
    *error = response.error;
    if (!error->code) {
        cJSON_Delete(client->owner_setup);
        client->owner_setup = response.json;
        response.json = NULL;
    }
    response_free(&response);
    return !error->code;
}

static char *list_differences(const struct client *client, enum setup_part part)
{
    return setup_list_differences(client->setup, client->owner_setup, part,
                                  client->invocation->typed_settings);
}

/* A file and an environment are shared by many commands, but what is typed was meant for this one.
 */
static enum attempt accept_daemon(const struct client *client, struct error *error)
{
    char *chosen = list_differences(client, SETUP_CHOSEN);
    char *typed = list_differences(client, SETUP_TYPED);
    if (chosen[0])
        log_line("the running daemon does the work, and does not share this command's %s", chosen);
    if (typed[0])
        error_set(error, "unshared_setting",
                  "the running daemon does the work, and has another value of %s; change it "
                  "there, or give this command a --state-dir of its own",
                  typed);
    free(chosen);
    free(typed);
    return error->code ? ATTEMPT_FAILED : ATTEMPT_JOINED;
}

static enum attempt accept_private_owner(struct client *client, struct error *error)
{
    char *differences = list_differences(client, SETUP_ALL);
    if (differences[0]) {
        error_set(error, "state_dir_in_use",
                  "another command is using the state directory (process %.0f serves it), and "
                  "differs in %s; give one of them a --state-dir of its own, or run the daemon",
                  json_number(client->owner_setup, "pid"), differences);
        if (client->is_patient)
            ask_owner(client, "/owner?waiting", GREETING_LIMIT_MS, &(struct error){0});
        connection_close(&client->connection);
    }
    free(differences);
    return error->code ? ATTEMPT_AGAIN : ATTEMPT_JOINED;
}

static enum attempt join(struct client *client, struct error *error)
{
    /* One that is ending refuses us or closes the connection, and its lock will soon be free. */
    if (!ask_owner(client, "/owner", GREETING_LIMIT_MS, error)) {
        connection_close(&client->connection);
        bool is_ending = strcmp(error->code, "gone") == 0 || strcmp(error->code, "refused") == 0;
        return is_ending ? ATTEMPT_AGAIN : ATTEMPT_FAILED;
    }
    return setup_is_daemon(client->owner_setup) ? accept_daemon(client, error)
                                                : accept_private_owner(client, error);
}

static enum attempt start_owner(struct client *client, const struct settings *settings, int lock,
                                struct error *error)
{
    struct private_owner owner;
    if (!private_owner_start(settings, client->invocation->catalogue, lock, &owner, error))
        return ATTEMPT_FAILED;
    client->connection.fd = owner.connection;
    client->log = owner.log;
    return ask_owner(client, "/owner", GREETING_LIMIT_MS, error) ? ATTEMPT_JOINED : ATTEMPT_FAILED;
}

static enum attempt try_to_open(struct client *client, struct error *error)
{
    struct settings *settings = &client->invocation->settings;
    const char *given_dir = client->invocation->state_dir;
    *error = (struct error){0};
    /* A daemon's directory need not be ours to write. */
    char *first_stem = config_first_stem(settings, given_dir);
    client->connection.fd = ownership_connect(first_stem);
    free(first_stem);
    if (client->connection.fd >= 0)
        return join(client, error);
    if (!settings->state_stem && !config_choose_state_dir(settings, given_dir, error))
        return ATTEMPT_FAILED;
    int lock = -1;
    if (config_take_state_dir(settings, &lock))
        return start_owner(client, settings, lock, error);
    client->connection.fd = ownership_connect(settings->state_stem);
    if (client->connection.fd >= 0)
        return join(client, error);
    error_set(error, "state_dir_in_use", "another clvitals holds %s.lock, and does not answer (%s)",
              settings->state_stem, strerror(errno));
    return ATTEMPT_AGAIN;
}

bool client_open(struct client *client, struct invocation *invocation, struct error *error)
{
    begin(client, invocation);
    client->is_patient = true;
    int64_t start_ms = clock_now_ms();
    bool has_explained = false;
    for (;;) {
        enum attempt attempt = try_to_open(client, error);
        int64_t waited_ms = clock_now_ms() - start_ms;
        if (attempt != ATTEMPT_AGAIN || waited_ms > OPENING_LIMIT_MS ||
            loop_interrupted(invocation->loop))
            return attempt == ATTEMPT_JOINED;
        if (waited_ms > EXPLAIN_AFTER_MS && !has_explained) {
            log_line("waiting, as %s", error->message);
            has_explained = true;
        }
        loop_sleep(invocation->loop, RETRY_MS + waited_ms / 20);
    }
}

bool client_try_open(struct client *client, struct invocation *invocation, struct error *error)
{
    begin(client, invocation);
    return try_to_open(client, error) == ATTEMPT_JOINED;
}

bool client_open_daemon(struct client *client, struct invocation *invocation, struct error *error)
{
    begin(client, invocation);
    *error = (struct error){0};
    client->connection.fd = config_find_owner(&invocation->settings, invocation->state_dir);
    if (client->connection.fd >= 0 && !ask_owner(client, "/owner", GREETING_LIMIT_MS, error))
        return false;
    if (setup_is_daemon(client->owner_setup))
        return accept_daemon(client, error) == ATTEMPT_JOINED;
    return FAIL(error, "no_daemon", "this needs the daemon, and none is running%s%s",
                invocation->state_dir ? " on " : "; `systemctl start clvitals` starts it",
                invocation->state_dir ? invocation->state_dir : "");
}

int client_run(struct invocation *invocation,
               bool (*open)(struct client *, struct invocation *, struct error *),
               int (*run)(struct client *client))
{
    struct client client;
    struct error error;
    int status = open(&client, invocation, &error) ? run(&client)
                                                   : command_fail(invocation, &error, EXIT_USAGE);
    client_close(&client);
    return status;
}

bool client_open_inventory(struct client *client, struct invocation *invocation,
                           struct error *error)
{
    begin(client, invocation);
    char nothing[] = "";
    char *cache_dir = config_users_cache();
    struct settings settings = invocation->settings;
    settings.owner_kind = OWNER_INVENTORY;
    settings.state_dir = nothing;
    settings.state_stem = nothing;
    settings.system_stem = nothing;
    settings.cache_dir = cache_dir;
    bool is_open = start_owner(client, &settings, -1, error) == ATTEMPT_JOINED;
    free(cache_dir);
    client->has_settled = true; /* it has nothing to store */
    return is_open;
}

struct response client_call(struct client *client, const char *method, const char *path,
                            cJSON *body)
{
    double probe_timeout_s =
        json_number(json_member(client->owner_setup, "settings"), "inventory.probe_timeout");
    int64_t longest_ms = (int64_t)(probe_timeout_s * 1000) + STORE_LIMIT_MS;
    return connection_call(
        &client->connection,
        (struct call_options){.method = method,
                              .path = path,
                              .body = body,
                              .limit_ms = client->limit_ms ? client->limit_ms : longest_ms});
}

void client_settle(struct client *client)
{
    struct error error;
    client->has_settled = true;
    if (client->connection.fd < 0 || !ask_owner(client, "/owner?settle", SETTLE_LIMIT_MS, &error))
        return;
    const cJSON *problem = NULL;
    cJSON_ArrayForEach (problem, json_member(client->owner_setup, "history_problems"))
        log_line("%s. %s", json_text(problem, "message"), json_text(problem, "hint"));
}

/* One that another command has started is not our child, so its end shows only by its lock. */
static void await_owners_end(const struct client *client)
{
    const char *stem = client->invocation->settings.state_stem;
    bool is_ours = client->log >= 0;
    int64_t end_ms = clock_now_ms() + LEAVING_LIMIT_MS;
    pid_t pid = (pid_t)json_number(client->owner_setup, "pid");
    for (int lock = -1; clock_now_ms() < end_ms; loop_sleep(client->connection.loop, 2)) {
        if (is_ours && waitpid(pid, NULL, WNOHANG) != 0)
            return;
        if (!is_ours && (!stem || ownership_take(stem, &lock) != OWNERSHIP_OTHERS)) {
            close(lock);
            return;
        }
    }
}

static void relay_log(int log)
{
    char bytes[4096];
    off_t offset = 0;
    for (ssize_t length = 0; (length = pread(log, bytes, sizeof bytes, offset)) > 0;
         offset += length)
        fwrite(bytes, 1, (size_t)length, stderr);
    close(log);
}

void client_close(struct client *client)
{
    fflush(stdout);
    bool is_private = client->owner_setup && !setup_is_daemon(client->owner_setup);
    struct error error;
    if (is_private && client->connection.fd >= 0 && !client->has_settled)
        ask_owner(client, "/owner", GREETING_LIMIT_MS, &error); /* for who else has come */
    connection_close(&client->connection);
    if (is_private && json_number(client->owner_setup, "clients") <= 1)
        await_owners_end(client);
    if (client->log >= 0)
        relay_log(client->log);
    cJSON_Delete(client->setup);
    cJSON_Delete(client->owner_setup);
}

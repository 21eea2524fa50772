/* clvitals serve */
#include "app/command.h"

#include "app/config.h"
#include "app/ownership.h"
#include "app/reload.h"
#include "app/setup.h"
#include "app/systemd.h"
#include "base/log.h"
#include "http/listener.h"
#include "http/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    GREETING_LIMIT_MS = 2000,
    RETRY_MS = 100,
};

/* Logs each problem when it appears. */
static void log_problems(const struct service_view *view, struct problems *logged)
{
    const struct problems *problems = &view->inventory->problems;
    for (size_t i = 0; i < problems->count; i++)
        if (!problems_contain(logged, &problems->items[i]))
            log_line("%s. %s", problems->items[i].message, problems->items[i].hint);
    problems_clear(logged);
    problems_add_all(logged, problems);
}

static void run_until_signal(const struct daemon *daemon, const struct systemd *systemd)
{
    const struct service_view *view = service_view(daemon->service);
    struct problems logged = {0};
    uint64_t logged_version = 0;
    while (!loop_interrupted(view->loop)) {
        if (view->ready && logged_version != view->inventory_version) {
            log_problems(view, &logged);
            if (!logged_version)
                systemd_notify(systemd, "READY=1");
            logged_version = view->inventory_version;
        }
        loop_turn(view->loop);
        if (loop_take_hangup(view->loop))
            reload(daemon);
    }
    systemd_notify(systemd, "STOPPING=1");
    problems_clear(&logged);
}

static int open_socket(const struct settings *settings, const struct systemd *systemd,
                       char address[ADDRESS_TEXT_SIZE], struct error *error)
{
    if (!systemd->sockets)
        return listener_open(settings->listen, address, error);
    if (systemd->sockets == 1)
        return listener_adopt(SYSTEMD_FIRST_SOCKET, address, error) ? SYSTEMD_FIRST_SOCKET : -1;
    error_set(
        error, "cannot_listen",
        "%d sockets were passed, and one is taken; an empty ListenStream= drops those before it",
        systemd->sockets);
    return -1;
}

/* The process id of the daemon that answers there; 0 if none does. */
static int find_other_daemon(struct loop *loop, const char *stem)
{
    struct connection connection = {.loop = loop, .fd = ownership_connect(stem)};
    struct response owner = connection_call(
        &connection, (struct call_options){
                         .method = "GET", .path = "/owner?waiting", .limit_ms = GREETING_LIMIT_MS});
    int pid = setup_is_daemon(owner.json) ? (int)json_number(owner.json, "pid") : 0;
    response_free(&owner);
    connection_close(&connection);
    return pid;
}

/* A command that is under way is left to finish. */
static bool take_state_dir(struct invocation *invocation, const struct systemd *systemd, int *lock,
                           struct error *error)
{
    struct settings *settings = &invocation->settings;
    for (unsigned tries = 0; !config_take_state_dir(settings, lock); tries++) {
        int other = find_other_daemon(invocation->loop, settings->state_stem);
        if (other)
            return FAIL(error, "state_dir_in_use",
                        "another daemon, process %d, is using %s; choose another with --state-dir",
                        other, settings->state_dir);
        if (loop_interrupted(invocation->loop))
            return FAIL(error, "interrupted", "it was stopped while it waited");
        if (!tries)
            log_line("waiting for the command that is using %s", settings->state_dir);
        systemd_notify(systemd, "EXTEND_TIMEOUT_USEC=10000000");
        loop_sleep(invocation->loop, RETRY_MS);
    }
    return true;
}

static bool serve(struct invocation *invocation, const struct systemd *systemd,
                  struct server_options options, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    char address[ADDRESS_TEXT_SIZE];
    int lock = -1;
    options.tcp_socket = open_socket(settings, systemd, address, error);
    if (options.tcp_socket < 0 || !take_state_dir(invocation, systemd, &lock, error)) {
        protection_free(&options.protection);
        return false;
    }
    options.local_socket = lock < 0 ? -1 : ownership_listen(settings->state_stem, OWNER_DAEMON);
    if (lock >= 0 && options.local_socket < 0)
        log_line("commands cannot reach this daemon, as it cannot make %s.sock: %s",
                 settings->state_stem, strerror(errno));
    cJSON *setup = setup_describe(settings);
    options.setup = setup;
    struct service *service = service_start(invocation->loop, settings, invocation->catalogue);
    struct server *server = server_start(service, &options, error);
    if (server) {
        log_line("listening on http%s://%s", options.protection.tls.key ? "s" : "", address);
        run_until_signal(
            &(struct daemon){
                .invocation = invocation, .service = service, .server = server, .setup = setup},
            systemd);
    }
    service_stop(service);
    if (server)
        server_stop(server);
    service_free(service);
    ownership_give_up(settings->state_stem, lock);
    cJSON_Delete(setup);
    return server;
}

static int run_serve(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    struct server_options options = {0};
    struct systemd systemd;
    struct error error;
    int status = EXIT_USAGE;
    settings->owner_kind = OWNER_DAEMON;
    systemd_attach(&systemd, invocation->loop);
    loop_catch_hangups(invocation->loop);
    if (config_choose_state_dir(settings, invocation->state_dir, &error) &&
        protection_read(&options.protection, settings, &error))
        status = serve(invocation, &systemd, options, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
    else
        protection_free(&options.protection);
    if (status)
        log_line("%s", error.message);
    systemd_detach(&systemd);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Run the daemon",
    .description = "Runs the daemon in the foreground. It serves JSON, Prometheus text and a page, "
                   "and does the work of the other commands. /openapi.json describes the routes.",
    .options =
        (const struct command_option[]){
            {"listen", "ADDRESS:PORT", "Listen there, in place of 127.0.0.1:8080."},
            {0},
        },
    .example = "clvitals serve --listen 0.0.0.0:8080",
    .run = run_serve,
};

/* clvitals serve */
#include "app/command.h"

#include "base/log.h"
#include "http/listener.h"
#include "http/server.h"

#include <stdlib.h>

/* Logs each problem when it appears. */
static void log_problems(const struct service *service, struct problems *logged)
{
    const struct problems *problems = &service->inventory.problems;
    for (size_t i = 0; i < problems->count; i++)
        if (!problems_contain(logged, &problems->items[i]))
            log_line("%s. %s", problems->items[i].message, problems->items[i].hint);
    problems_clear(logged);
    problems_add_all(logged, problems);
}

static void run_until_signal(const struct service *service)
{
    struct problems logged = {0};
    uint64_t logged_version = 0;
    while (!loop_interrupted(service->loop)) {
        if (service->ready && logged_version != service->inventory_version) {
            log_problems(service, &logged);
            logged_version = service->inventory_version;
        }
        loop_turn(service->loop);
    }
    problems_clear(&logged);
}

int command_serve(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    struct access access;
    struct error error;
    char address[ADDRESS_TEXT_SIZE];
    if (!access_init(&access, settings->token_file, settings->allowed_origins, &error)) {
        log_line("%s", error.message);
        return EXIT_USAGE;
    }
    int socket = listener_open(settings->listen, address, &error);
    if (socket < 0) {
        log_line("%s", error.message);
        return EXIT_FAILURE;
    }
    struct service *service = service_start(invocation->loop, settings, invocation->catalogue);
    struct server *server = server_start(service, &access, socket, &error);
    if (server) {
        log_line("listening on http://%s", address);
        run_until_signal(service);
    } else {
        log_line("%s", error.message);
    }
    service_stop(service);
    if (server)
        server_stop(server);
    service_free(service);
    return server ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "http/server.h"

#include "base/clock.h"
#include "base/mem.h"
#include "http/body.h"
#include "http/clients.h"
#include "http/router.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    MAX_HEAD_BYTES = 32 * 1024,
    MAX_CONNECTIONS = 1000,
    MAX_WAITING = 256,
    SPARE_CONNECTIONS = 64, /* accepted while those that were shut out are being closed */
    SPARE_DESCRIPTORS = 256,
    LAST_REPLIES_MS = 300,
};

/* An exchange, and what the transport keeps beside it. */
struct call {
    struct exchange exchange;
    struct server *server;
    struct body_intake intake;
    struct loop_timer time_up;
    struct loop_watch hang_up; /* the library does not watch a suspended connection */
    LIST_ENTRY(call) link;
};

struct server {
    struct site site;
    struct loop *loop;
    struct MHD_Daemon *daemon;
    struct loop_watch watch;
    struct loop_timer timer;
    struct clients clients;
    LIST_HEAD(, call) waiting;
    unsigned waiting_count; /* by choice, and not for the store */
    bool closing;
};

static void run_daemon(void *context)
{
    struct server *server = context;
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    if (MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES)
        loop_start_timer(server->loop, &server->timer, (int64_t)MIN(timeout_ms, INT32_MAX));
}

static struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void resume(struct call *call)
{
    struct server *server = call->server;
    LIST_REMOVE(call, link);
    server->waiting_count -= !call->exchange.on_store;
    loop_stop_timer(server->loop, &call->time_up);
    loop_unwatch(server->loop, &call->hang_up);
    MHD_resume_connection(call->exchange.connection);
    loop_start_timer(server->loop, &server->timer, 0);
}

static void end_wait(void *context)
{
    struct call *call = context;
    *(call->exchange.on_store ? &call->exchange.stalled : &call->exchange.waited) = true;
    resume(call);
}

static void on_service_change(void *context)
{
    struct server *server = context;
    const struct service *service = server->site.service;
    for (struct call *call = LIST_FIRST(&server->waiting), *next = NULL; call; call = next) {
        next = LIST_NEXT(call, link);
        if ((service->stopping && !call->exchange.on_store) ||
            call->exchange.until(&call->exchange))
            resume(call);
    }
}

static void suspend(struct call *call)
{
    struct server *server = call->server;
    struct client *client = client_of(call->exchange.connection);
    call->time_up = (struct loop_timer){.on_due = end_wait, .context = call};
    call->hang_up = (struct loop_watch){
        .fd = client->fd, .events = POLLRDHUP, .on_ready = end_wait, .context = call};
    loop_start_timer(server->loop, &call->time_up, call->exchange.wait_ms);
    if (!call->exchange.on_store) /* a client may close its side and still want that reply */
        loop_watch(server->loop, &call->hang_up);
    clients_stop_clock(&server->clients, client);
    LIST_INSERT_HEAD(&server->waiting, call, link);
    server->waiting_count += !call->exchange.on_store;
    MHD_suspend_connection(call->exchange.connection);
}

static void respond(struct call *call)
{
    struct exchange *exchange = &call->exchange;
    struct server *server = call->server;
    clients_restart_clock(&server->clients, client_of(exchange->connection));
    /* With no room to wait, a request gets the state as it is, which tells it to ask again. */
    exchange->waited |= server->waiting_count >= MAX_WAITING || server->site.service->stopping;
    exchange->stalled |= server->closing;
    exchange->wait_ms = 0;
    if (call->intake.too_large)
        body_refuse(exchange, &call->intake);
    else
        router_handle(exchange);
    clients_charge(&server->clients, client_of(exchange->connection),
                   exchange->body.capacity + exchange->reply_bytes);
    if (exchange->wait_ms)
        suspend(call);
}

/* Called once for the head, then for each piece of the body, then for the reply. A reply to the
 * head would end keep-alive, so only a refusal is given there. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state)
{
    (void)version;
    struct server *server = context;
    struct call *call = *state;
    if (!call) {
        *state = call = mem_alloc(sizeof *call);
        call->server = server;
        call->exchange =
            (struct exchange){&server->site, connection, method, url, .outcome = MHD_YES};
        if (body_admit(&call->exchange, &call->intake))
            return MHD_YES;
    } else if (*size) {
        bool goes_on = body_take(&call->exchange, &call->intake, data, *size);
        clients_charge(&server->clients, client_of(connection), call->exchange.body.capacity);
        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    respond(call);
    return call->exchange.outcome;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)reason;
    struct server *server = context;
    struct call *call = *state;
    clients_charge(&server->clients, client_of(connection), 0);
    if (call) {
        buffer_free(&call->exchange.body);
        store_sync_forget(call->exchange.query);
    }
    free(call);
    *state = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client = clients_add(
            &server->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        clients_remove(&server->clients, *client);
}

/* Decoded, %00 would end the text early and so name another route. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static unsigned connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, MAX_CONNECTIONS + SPARE_CONNECTIONS +
                                                                 SPARE_DESCRIPTORS));
    setrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN(MAX_CONNECTIONS, files.rlim_cur * 3 / 4);
}

struct server *server_start(struct service *service, const struct access *access,
                            const struct tls *tls, int socket, struct error *error)
{
    struct server *server = mem_alloc(sizeof *server);
    server->site = (struct site){service, *access, .started_wall_ms = clock_wall_ms()};
    server->loop = service->loop;
    unsigned limit = connection_limit();
    clients_init(&server->clients, server->loop, limit);
    server->site.access.secure = tls->key;
    // clang-format off
    struct MHD_OptionItem tls_options[] = {
        {tls->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, tls->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END}};
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls->key ? MHD_USE_TLS : 0), 0,
        NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_CONNECTION_LIMIT, limit + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEAD_BYTES,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, server,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon) {
        error_set(error, "cannot_listen", "libmicrohttpd did not start%s",
                  tls->key
                      ? "; http.tls_key_file must be the certificate's own key, with no passphrase"
                      : "");
        free(server);
        return NULL;
    }
    server->watch = (struct loop_watch){
        .fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
        .events = POLLIN,
        .on_ready = run_daemon,
        .context = server};
    server->timer = (struct loop_timer){.on_due = run_daemon, .context = server};
    loop_watch(server->loop, &server->watch);
    service->on_change = on_service_change;
    service->listener = server;
    return server;
}

void server_stop(struct server *server)
{
    /* A request that was waiting for a job has yet to ask the store for it. */
    for (int64_t end_ms = clock_now_ms() + LAST_REPLIES_MS; clock_now_ms() < end_ms;) {
        MHD_run(server->daemon);
        if (LIST_EMPTY(&server->waiting))
            break;
        loop_start_timer(server->loop, &server->timer, 10);
        loop_turn(server->loop);
    }
    server->closing = true;
    while (!LIST_EMPTY(&server->waiting))
        end_wait(LIST_FIRST(&server->waiting));
    /* Resuming, replying and writing each take a turn of the library's. */
    for (int turn = 0; turn < 3; turn++)
        MHD_run(server->daemon);
    server->site.service->on_change = NULL;
    loop_unwatch(server->loop, &server->watch);
    loop_stop_timer(server->loop, &server->timer);
    MHD_stop_daemon(server->daemon);
    for (size_t i = 0; i < PAGE_COUNT; i++)
        page_clear(&server->site.pages[i]);
    free(server);
}

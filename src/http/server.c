/* The server's two doors, and their connections. */
#include "http/server_parts.h"

#include "base/clock.h"
#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_HEAD_BYTES = 32 * 1024,
    MAX_TCP_CONNECTIONS = 1000,
    MAX_LOCAL_CONNECTIONS = 300,
    /* For each so many, one more is accepted while those that were shut out are being closed. */
    CONNECTIONS_FOR_A_SPARE = 16,
    OWN_DESCRIPTORS = 256, /* for the children, the store and the sensors */
    LAST_REPLIES_MS = 300,
};

struct server {
    struct site site;
    struct door *doors;
    struct door *local;
    struct door *tcp; /* or NULL */
    struct tls tls;
    double connection_share;
};

/* Takes it out of the server's list, and frees it. No call may be waiting. */
static void remove_door(struct door *door)
{
    struct door **place = &door->server->doors;
    while (*place != door)
        place = &(*place)->next;
    *place = door->next;
    loop_unwatch(door->clients.loop, &door->watch);
    MHD_stop_daemon(door->daemon);
    loop_stop_timer(door->clients.loop, &door->timer);
    free(door);
}

static void run_library(void *context)
{
    struct door *door = context;
    MHD_run(door->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    if (MHD_get_timeout(door->daemon, &timeout_ms) == MHD_YES)
        loop_start_timer(door->clients.loop, &door->timer, (int64_t)MIN(timeout_ms, INT32_MAX));
    /* At its limit the library stops watching for newcomers, and starts again only in a later run.
     */
    if (door->has_lost_client)
        loop_start_timer(door->clients.loop, &door->timer, 0);
    door->has_lost_client = false;
    if (door->is_retired && !door->clients.count)
        remove_door(door);
}

static void on_service_change(void *context)
{
    struct server *server = context;
    for (struct door *door = server->doors; door; door = door->next)
        calls_wake(door);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode event)
{
    struct door *door = context;
    struct client *client = *socket_context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        client = clients_add(
            &door->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
        client->is_local = door == door->server->local;
        *socket_context = client;
        return;
    }
    if (client->job_id[0])
        service_release_job(door->site->service, client->job_id);
    clients_remove(&door->clients, client);
    door->has_lost_client = true;
}

/* Decoded, %00 would end the text early and so name another route. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static size_t add_spares(size_t connections)
{
    return connections + connections / CONNECTIONS_FOR_A_SPARE + 1;
}

/* Raises the limit of descriptors as far as is useful, and returns the share of the most
 * connections that there is then room for. */
static double make_room_for_connections(void)
{
    size_t wanted = add_spares(MAX_TCP_CONNECTIONS) + add_spares(MAX_LOCAL_CONNECTIONS);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, wanted + OWN_DESCRIPTORS));
    setrlimit(RLIMIT_NOFILE, &files);
    size_t room = files.rlim_cur - MIN(OWN_DESCRIPTORS, files.rlim_cur * 2 / 3);
    return (double)MIN(room, wanted) / (double)wanted;
}

/* `socket` is -1 for a door that only takes the connections that are handed to it. */
static struct door *open_door(struct server *server, int socket, double most_connections,
                              const struct tls *tls, struct error *error)
{
    struct loop *loop = server->site.view->loop;
    struct door *door = mem_alloc(sizeof *door);
    door->site = &server->site;
    door->server = server;
    clients_init(&door->clients, loop, (size_t)MAX(most_connections * server->connection_share, 1));
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls->key ? MHD_USE_TLS : 0) |
                     (socket < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0);
    // clang-format off
    struct MHD_OptionItem socket_options[] = {
        {socket >= 0 ? MHD_OPTION_LISTEN_SOCKET : MHD_OPTION_END, socket, NULL},
        {MHD_OPTION_END}};
    struct MHD_OptionItem tls_options[] = {
        {tls->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, tls->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END}};
    door->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, call_on_request, door,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)add_spares(door->clients.limit),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEAD_BYTES,
        MHD_OPTION_NOTIFY_COMPLETED, call_on_completed, door,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, door,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, door,
        MHD_OPTION_ARRAY, socket_options,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    // clang-format on
    if (!door->daemon) {
        error_set(error, "cannot_listen", "libmicrohttpd did not start%s",
                  tls->key
                      ? "; http.tls_key_file must be the certificate's own key, with no passphrase"
                      : "");
        free(door);
        return NULL;
    }
    door->watch = (struct loop_watch){
        .fd = MHD_get_daemon_info(door->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
        .events = POLLIN,
        .on_ready = run_library,
        .context = door};
    door->timer = (struct loop_timer){.on_due = run_library, .context = door};
    loop_watch(loop, &door->watch);
    loop_start_timer(loop, &door->timer, 0);
    door->next = server->doors;
    server->doors = door;
    return door;
}

struct server *server_start(struct service *service, const struct server_options *options,
                            struct error *error)
{
    struct server *server = mem_alloc(sizeof *server);
    server->site = (struct site){.service = service,
                                 .view = service_view(service),
                                 .access = options->protection.access,
                                 .setup = options->setup,
                                 .started_wall_ms = clock_wall_ms()};
    server->tls = options->protection.tls;
    server->connection_share = make_room_for_connections();
    server->local =
        open_door(server, options->local_socket, MAX_LOCAL_CONNECTIONS, &(struct tls){0}, error);
    if (server->local && options->tcp_socket >= 0)
        server->tcp =
            open_door(server, options->tcp_socket, MAX_TCP_CONNECTIONS, &server->tls, error);
    if (!server->local || (options->tcp_socket >= 0 && !server->tcp)) {
        server_stop(server);
        return NULL;
    }
    server->site.local_clients = &server->local->clients;
    service_listen(service, on_service_change, server);
    return server;
}

/* The library takes a certificate only when it starts, so a second one starts on the same socket.
 */
static bool replace_tcp_door(struct server *server, const struct tls *tls, struct error *error)
{
    struct door *old = server->tcp;
    int socket = MHD_get_daemon_info(old->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd;
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return FAIL(error, "cannot_listen", "cannot copy the socket: %s", strerror(errno));
    struct door *door = open_door(server, copy, MAX_TCP_CONNECTIONS, tls, error);
    if (!door)
        return false;
    server->tcp = door;
    close(MHD_quiesce_daemon(old->daemon));
    old->is_retired = true;
    loop_start_timer(old->clients.loop, &old->timer, 0);
    return true;
}

bool server_protect(struct server *server, struct protection *protection, struct error *error)
{
    if (!tls_is_same(&server->tls, &protection->tls) &&
        !replace_tcp_door(server, &protection->tls, error))
        return false;
    protection_free(&(struct protection){.access = server->site.access, .tls = server->tls});
    server->site.access = protection->access;
    server->tls = protection->tls;
    *protection = (struct protection){0};
    return true;
}

void server_add_local_client(struct server *server, int fd)
{
    struct door *door = server->local;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    MHD_add_connection(door->daemon, fd, (struct sockaddr *)&address, sizeof address);
    run_library(door);
}

size_t server_local_client_count(const struct server *server)
{
    return server->local->clients.count;
}

static void close_door(struct door *door, int64_t end_ms)
{
    struct loop *loop = door->clients.loop;
    door->is_retired = false; /* or a turn of the loop might free it under us */
    /* A request that was waiting for a job has yet to ask the store for it. */
    while (clock_now_ms() < end_ms) {
        MHD_run(door->daemon);
        if (LIST_EMPTY(&door->waiting))
            break;
        loop_start_timer(loop, &door->timer, 10);
        loop_turn(loop);
    }
    door->closing = true;
    calls_end_waits(door);
    /* Resuming, replying and writing each take a turn of the library's. */
    for (int turn = 0; turn < 3; turn++)
        MHD_run(door->daemon);
    remove_door(door);
}

void server_stop(struct server *server)
{
    int64_t end_ms = clock_now_ms() + LAST_REPLIES_MS;
    while (server->doors)
        close_door(server->doors, end_ms);
    protection_free(&(struct protection){.access = server->site.access, .tls = server->tls});
    service_listen(server->site.service, NULL, NULL);
    for (size_t i = 0; i < PAGE_COUNT; i++)
        page_clear(&server->site.pages[i]);
    free(server);
}

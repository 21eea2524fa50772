/* One request's way through the transport: its body, its waits and its end. */
#include "http/server_parts.h"

#include "base/mem.h"
#include "http/body.h"
#include "http/router.h"

#include <poll.h>
#include <stdlib.h>

/* An exchange, and what the transport keeps beside it. */
struct call {
    struct exchange exchange;
    struct door *door;
    struct body_intake intake;
    struct loop_timer time_up;
    struct loop_watch hang_up; /* the library does not watch a suspended connection */
    LIST_ENTRY(call) link;
};

static void resume(struct call *call)
{
    struct door *door = call->door;
    struct loop *loop = door->clients.loop;
    LIST_REMOVE(call, link);
    door->waiting_count -= !call->exchange.on_store;
    loop_stop_timer(loop, &call->time_up);
    loop_unwatch(loop, &call->hang_up);
    MHD_resume_connection(call->exchange.connection);
    loop_start_timer(loop, &door->timer, 0);
}

static void end_wait(void *context)
{
    struct call *call = context;
    if (call->exchange.on_store)
        call->exchange.stalled = true;
    else
        call->exchange.waited = true;
    resume(call);
}

void calls_wake(struct door *door)
{
    for (struct call *call = LIST_FIRST(&door->waiting), *next = NULL; call; call = next) {
        next = LIST_NEXT(call, link);
        if ((door->site->view->stopping && !call->exchange.on_store) ||
            call->exchange.until(&call->exchange))
            resume(call);
    }
}

void calls_end_waits(struct door *door)
{
    while (!LIST_EMPTY(&door->waiting))
        end_wait(LIST_FIRST(&door->waiting));
}

static void suspend(struct call *call)
{
    struct door *door = call->door;
    struct client *client = call->exchange.client;
    call->time_up = (struct loop_timer){.on_due = end_wait, .context = call};
    call->hang_up = (struct loop_watch){
        .fd = client->fd, .events = POLLRDHUP, .on_ready = end_wait, .context = call};
    loop_start_timer(door->clients.loop, &call->time_up, call->exchange.wait_ms);
    if (!call->exchange.on_store) /* a client may close its side and still want that reply */
        loop_watch(door->clients.loop, &call->hang_up);
    clients_stop_clock(&door->clients, client);
    LIST_INSERT_HEAD(&door->waiting, call, link);
    door->waiting_count += !call->exchange.on_store;
    MHD_suspend_connection(call->exchange.connection);
}

static void respond(struct call *call)
{
    struct exchange *exchange = &call->exchange;
    struct door *door = call->door;
    clients_restart_clock(&door->clients, exchange->client);
    /* With no room to wait, a request gets the state as it is, which tells it to ask again. */
    exchange->waited |= door->waiting_count >= MAX_WAITING || door->site->view->stopping;
    exchange->stalled |= door->closing;
    exchange->wait_ms = 0;
    if (call->intake.too_large)
        body_refuse(exchange, &call->intake);
    else
        router_handle(exchange);
    clients_charge(&door->clients, exchange->client,
                   exchange->body.capacity + exchange->reply_bytes);
    if (exchange->wait_ms)
        suspend(call);
}

static struct call *begin_call(struct door *door, struct MHD_Connection *connection,
                               const char *method, const char *path)
{
    struct call *call = mem_alloc(sizeof *call);
    call->door = door;
    call->exchange = (struct exchange){
        .site = door->site,
        .client =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .connection = connection,
        .method = method,
        .path = path,
        .outcome = MHD_YES};
    return call;
}

/* Called once for the head, then for each piece of the body, then for the reply. A reply to the
 * head would end keep-alive, so only a refusal is given there. */
enum MHD_Result call_on_request(void *context, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state)
{
    (void)version;
    struct door *door = context;
    struct call *call = *state;
    if (!call) {
        *state = call = begin_call(door, connection, method, url);
        if (body_admit(&call->exchange, &call->intake))
            return MHD_YES;
    } else if (*size) {
        bool goes_on = body_take(&call->exchange, &call->intake, data, *size);
        clients_charge(&door->clients, call->exchange.client, call->exchange.body.capacity);
        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    respond(call);
    return call->exchange.outcome;
}

void call_on_completed(void *context, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    (void)reason;
    struct door *door = context;
    struct call *call = *state;
    if (!call)
        return;
    struct client *client = call->exchange.client;
    clients_charge(&door->clients, client, 0);
    /* A command that is suspended, or whose output is blocked, keeps its job. */
    if (client->job_id[0])
        clients_stop_clock(&door->clients, client);
    exchange_end(&call->exchange);
    free(call);
    *state = NULL;
}

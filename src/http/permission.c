#include "http/permission.h"

#include "base/text.h"
#include "http/peer.h"
#include "http/reply.h"

#include <netdb.h>
#include <string.h>
#include <strings.h>

static enum MHD_Result find_forwarding(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    static const char *const names[] = {"Forwarded",        "Via",         "X-Real-IP",
                                        "True-Client-IP",   "X-Client-IP", "CF-Connecting-IP",
                                        "X-Envoy-Internal", NULL};
    (void)kind;
    (void)value;
    if (text_find(names, name) >= 0 || strncasecmp(name, "X-Forwarded-", 12) == 0)
        ((struct caller *)context)->forwarding_header = name;
    return MHD_YES;
}

static const struct sockaddr *address_of(const struct exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
        ->client_addr;
}

/* Behind a proxy the peer is only the proxy, so the token's holder goes by the address. */
static void name_actor(struct exchange *exchange, const struct peer *peer)
{
    struct actor *actor = &exchange->actor;
    char host[NI_MAXHOST] = "";
    if (exchange->client->is_local || !exchange->site->access.token[0]) {
        text_copy(actor->name, sizeof actor->name, peer->name);
        return;
    }
    getnameinfo(address_of(exchange), sizeof(struct sockaddr_storage), host, sizeof host, NULL, 0,
                NI_NUMERICHOST);
    text_format(actor->name, sizeof actor->name, "token from %s", host);
}

bool permission_check(struct exchange *exchange, enum privilege privilege)
{
    if (privilege <= exchange->granted)
        return true;
    const struct client *client = exchange->client;
    struct peer peer =
        privilege >= PRIVILEGE_OPERATOR ? peer_identify(client->fd) : (struct peer){0};
    struct caller caller = {
        .from_socket = client->is_local,
        .from_loopback = !client->is_local && peer_is_loopback(address_of(exchange)),
        .is_operator = peer.is_operator,
        .host = exchange_header(exchange, MHD_HTTP_HEADER_HOST),
        .origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN),
        .authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION),
    };
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, find_forwarding, &caller);
    struct error error;
    if (access_allows(&exchange->site->access, &caller, privilege, &error)) {
        exchange->granted = privilege;
        if (privilege >= PRIVILEGE_OPERATOR)
            name_actor(exchange, &peer);
        return true;
    }
    if (strcmp(error.code, "unauthorized") == 0)
        reply_error(exchange, MHD_HTTP_UNAUTHORIZED, &error,
                    (const char *const[]){"WWW-Authenticate", "Bearer", NULL});
    else
        reply_error(exchange, MHD_HTTP_FORBIDDEN, &error, NULL);
    return false;
}

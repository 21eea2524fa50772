/* The HTTP server, on the service's loop. */
#pragma once

#include "http/protection.h"
#include "service/service.h"

struct server;

/* The server takes over the sockets, which are listening, and the protection. */
struct server_options {
    int tcp_socket;   /* or -1 */
    int local_socket; /* or -1 */
    struct protection protection;
    const cJSON *setup; /* the owner's settings and environment, for its commands; borrowed */
};

/* Becomes the service's listener. NULL on error. */
struct server *server_start(struct service *service, const struct server_options *options,
                            struct error *error);

/* Takes over a new protection, unless that fails. Connections that are open go on with the
 * certificate that they have. */
bool server_protect(struct server *server, struct protection *protection, struct error *error);

/* Takes over one end of a pair of Unix sockets, as if it had connected. */
void server_add_local_client(struct server *server, int fd);
size_t server_local_client_count(const struct server *server);

/* After service_stop(): answers the requests that were waiting, and frees the server. */
void server_stop(struct server *server);

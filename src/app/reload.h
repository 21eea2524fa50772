/* What a daemon does on SIGHUP. */
#pragma once

#include "app/command.h"
#include "http/server.h"

struct daemon {
    struct invocation *invocation; /* has the settings that are in force */
    struct service *service;
    struct server *server;
    cJSON *setup;
};

/* Reads the settings, the token and the certificate again, and logs the outcome. If any of them is
 * bad, nothing changes. */
void reload(const struct daemon *daemon);

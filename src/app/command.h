/* The commands. Each returns the process's exit status. */
#pragma once

#include "service/service.h"

enum {
    EXIT_USAGE = 2
};

struct invocation {
    struct settings settings;
    catalogue_entry *catalogue;
    struct loop *loop;
    bool json;
    bool all;
    bool force;
    const char *device; /* or NULL */
    char **words;       /* the arguments that are not options; NULL-terminated */
};

int command_serve(const struct invocation *invocation);
int command_info(const struct invocation *invocation);
int command_bench(const struct invocation *invocation);

/* Starts the service and waits until it has heard from every driver and sensor source, or for a
 * signal. */
struct service *command_start_service(const struct invocation *invocation);

/* Prints a tree on standard output and deletes it. */
void command_print_json(cJSON *tree);

/* The commands. Each returns the process's exit status. */
#pragma once

#include "app/connection.h"
#include "model/workload.h"
#include "service/settings.h"

enum {
    EXIT_USAGE = 2
};

/* An option that was not given is NULL or false. */
struct invocation {
    struct settings settings;
    const char *typed_settings; /* the names that --set gave, with spaces between them */
    const char *state_dir;
    catalogue_entry *catalogue;
    struct loop *loop;
    bool json;
    bool all;
    bool force;
    bool reset;
    bool accept_link;
    const char *device; /* every --device, between commas */
    const char *note;
    char **words; /* the arguments that are not options; NULL-terminated */
};

int command_serve(struct invocation *invocation);
int command_info(struct invocation *invocation);
int command_bench(struct invocation *invocation);
int command_check(struct invocation *invocation);
int command_baselines(struct invocation *invocation);
int command_clear(struct invocation *invocation);

/* Logs the error, and with --json prints it too. Returns the status. */
int command_fail(const struct invocation *invocation, const struct error *error, int status);

/* The same for a request that failed. The status is EXIT_USAGE if its input was at fault. */
int command_fail_request(const struct invocation *invocation, const struct response *response);

/* Prints a tree on standard output and deletes it. */
void command_print_json(cJSON *tree);

/* The exit status of the commands that give a verdict: 0, 1 for faulty, 2 if they cannot tell. */
#pragma once

#include "app/client.h"

/* With --strict, degraded counts as faulty. */
int verdict_exit_status(const struct invocation *invocation, const cJSON *verdict);

/* Reports why there is no verdict. */
int verdict_fail(const struct invocation *invocation, const struct error *error);

/* As client_run(), with verdict_fail() if no owner can be had. */
int verdict_run(struct invocation *invocation, int (*run)(struct client *client));

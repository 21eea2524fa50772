/* What `clear` and `baselines --reset` have in common. */
#pragma once

#include "app/client.h"

/* Sends DELETE ROUTE/DEVICES?QUERY for the command's devices, or for all if it names none, and
 * prints how many of `what` went. `arguments` are names and values in turn up to a NULL name; a
 * NULL value is left out. Returns the exit status. */
int removal_run(struct client *client, const char *route, const char *const *arguments,
                const char *what);

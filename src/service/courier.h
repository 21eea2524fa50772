/* The process that runs events.command for each event. It is apart from the owner so that a slow
 * command holds up nothing, not even the owner's end, and it outlives the owner to finish. */
#pragma once

#include <stdbool.h>

/* `clvitals courier TIMEOUT-MS COMMAND`: reads events as lines on its standard input, to the end.
 * Returns its exit status. */
int courier_main(const char *timeout_ms, const char *command);

/* Whether the text is a program and its arguments, quoted as for a shell, and no more than that. */
bool courier_can_run(const char *command);

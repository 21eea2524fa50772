/* Every command, in the order of the help. Each is described in its own file. */
#include "app/command.h"

#include <strings.h>

extern const struct command accept_command;
extern const struct command baselines_command;
extern const struct command bench_command;
extern const struct command check_command;
extern const struct command clear_command;
extern const struct command events_command;
extern const struct command info_command;
extern const struct command jobs_command;
extern const struct command mark_command;
extern const struct command pause_command;
extern const struct command readings_command;
extern const struct command report_command;
extern const struct command resume_command;
extern const struct command serve_command;
extern const struct command status_command;
extern const struct command top_command;
extern const struct command usage_command;

// clang-format off
const struct command *const commands[] = {
    &serve_command,
    &status_command,
    &top_command,
    &info_command,
    &check_command,
    &accept_command,
    &report_command,
    &bench_command,
    &events_command,
    &jobs_command,
    &readings_command,
    &usage_command,
    &baselines_command,
    &mark_command,
    &clear_command,
    &pause_command,
    &resume_command,
    &help_command,
    NULL,
};
// clang-format on

const struct command_option common_options[] = {
    {"json", NULL, "Print JSON, also for an error."},
    {"config", "FILE", "Read this in place of /etc/clvitals/clvitals.conf."},
    {"set", "SECTION.KEY=VALUE", "Give one setting, over the file's. It may be repeated."},
    {"state-dir", "DIR",
     "Use the history there, in place of /var/lib/clvitals or ~/.local/state/clvitals."},
    {"help", NULL, "Explain the command."},
    {"version", NULL, "Print the version."},
    {0},
};

const struct command *command_find(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcasecmp((*command)->name, name) != 0)
        command++;
    return *command;
}

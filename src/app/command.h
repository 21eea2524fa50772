/* What a command is, and what it is given. */
#pragma once

#include "app/connection.h"
#include "base/clock.h"
#include "model/workload.h"
#include "service/settings.h"

enum {
    EXIT_USAGE = 2
};

/* Options of one name take a value in every command that has them, or in none. */
struct command_option {
    const char *name;  /* without its dashes */
    const char *value; /* what the help calls its value; NULL if it takes none */
    const char *help;
};

struct invocation;

/* The command line is read by these, and the help and the manual page are made from them. */
struct command {
    const char *name;
    const char *words; /* what it takes beside options, as in "[ID]"; or NULL */
    int most_words;
    const char *summary; /* a few words, for the list of commands */
    const char *description;
    const struct command_option *options; /* its own, up to one with no name; or NULL */
    const char *exit_status;              /* NULL if it only tells success from failure */
    const char *example;
    int (*run)(struct invocation *invocation); /* returns the process's exit status */
};

/* command_table.c. Each list ends with a NULL, or a NULL name. */
extern const struct command *const commands[];
extern const struct command_option common_options[];
extern const struct command help_command;

/* In any letter case. NULL if there is none. */
const struct command *command_find(const char *name);

struct given_option {
    const char *name;
    char *value; /* "" if it takes none */
};

struct invocation {
    struct settings settings;
    char *typed_settings;  /* the names that --set gave, with spaces between them; or NULL */
    const char *state_dir; /* or NULL */
    catalogue_entry *catalogue;
    struct loop *loop;
    bool json;
    const char *device;                 /* every --device, between commas; or NULL */
    const struct given_option *options; /* in their order, up to one with no name */
    char **words;                       /* the arguments that are not options; NULL-terminated */
};

/* An option's last value; "" if it takes none, and NULL if it was not given. */
const char *command_option(const struct invocation *invocation, const char *name);

/* Reads --limit into *limit, if it is given. False after it has refused the value. */
bool command_read_limit(const struct invocation *invocation, size_t *limit);

/* Likewise for --since and --until. They are read here, since the daemon may be in another time
 * zone. */
struct stretch {
    int64_t since_ms; /* 0 if it is not given */
    int64_t until_ms;
    char since[RFC3339_SIZE]; /* as the API takes it, or "" */
    char until[RFC3339_SIZE];
};
bool command_read_stretch(const struct invocation *invocation, struct stretch *stretch);

/* Reads the configuration file, and then the command line's settings, over what `settings` has. */
bool command_read_settings(const struct invocation *invocation, struct settings *settings,
                           struct error *error);

/* Logs the error, and with --json prints it too. Returns the status. */
int command_fail(const struct invocation *invocation, const struct error *error, int status);

/* The same for a mistake on the command line. Returns EXIT_USAGE. */
int command_refuse(const struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for a request that failed. The status is EXIT_USAGE if its input was at fault. */
int command_fail_request(const struct invocation *invocation, const struct response *response);

/* Reports a response's failure, or prints it: with --json as it is, else with the function. Frees
 * the response, and returns the exit status. */
int command_show(const struct invocation *invocation, struct response *response,
                 void (*print)(const cJSON *json));

/* Prints a tree on standard output and deletes it. */
void command_print_json(cJSON *tree);

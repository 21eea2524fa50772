#include "app/cli.h"

#include "app/command.h"
#include "app/config.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/version.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_OPTION = 256 /* getopt_long() tells them by number, above every letter */
};

/* The options of all commands, since they may come before the command's name. */
struct known_options {
    struct option *items; /* up to one with no name */
    size_t count;
};

static void add_known(struct known_options *known, const struct command_option *option)
{
    for (; option && option->name; option++) {
        size_t at = 0;
        while (at < known->count && strcmp(known->items[at].name, option->name) != 0)
            at++;
        if (at < known->count)
            continue;
        known->items = mem_resize(known->items, ++known->count + 1, sizeof *known->items);
        known->items[at] =
            (struct option){.name = option->name,
                            .has_arg = option->value ? required_argument : no_argument,
                            .val = FIRST_OPTION + (int)at};
        known->items[at + 1] = (struct option){0};
    }
}

/* The library's own messages would pass a terminal's escape codes on. */
static void refuse_option(int outcome, const char *word, struct error *error)
{
    if (outcome == ':')
        error_set(error, "usage", "%.80s needs a value", word);
    else if (optopt >= FIRST_OPTION)
        error_set(error, "usage", "%.*s takes no value", (int)strcspn(word, "="), word);
    else if (optopt)
        error_set(error, "usage", "-%c is no option; see clvitals --help", optopt);
    else
        error_set(error, "usage", "'%.80s' is no option; see clvitals --help", word);
}

/* It reads on after an error, so that a later --json is heeded. The caller frees the list. */
static struct given_option *read_options(int argc, char **argv, struct error *error)
{
    static char nothing[] = "";
    struct known_options known = {.items = mem_alloc(sizeof(struct option))};
    add_known(&known, common_options);
    for (const struct command *const *command = commands; *command; command++)
        add_known(&known, (*command)->options);
    struct given_option *given = NULL;
    size_t count = 0;
    for (int outcome = 0; outcome != -1;) {
        given = mem_resize(given, count + 1, sizeof *given);
        outcome = getopt_long(argc, argv, ":h", known.items, NULL);
        if (outcome == 'h')
            given[count++] = (struct given_option){"help", nothing};
        else if (outcome >= FIRST_OPTION)
            given[count++] = (struct given_option){known.items[outcome - FIRST_OPTION].name,
                                                   optarg ? optarg : nothing};
        else if (outcome != -1 && !error->code)
            refuse_option(outcome, argv[optind - 1], error);
    }
    given[count] = (struct given_option){0};
    free(known.items);
    return given;
}

static bool has_option(const struct command_option *options, const char *name)
{
    for (; options && options->name; options++)
        if (strcmp(options->name, name) == 0)
            return true;
    return false;
}

static bool check_arguments(const struct command *command, const struct invocation *invocation,
                            struct error *error)
{
    for (const struct given_option *option = invocation->options; option->name; option++) {
        if (!has_option(common_options, option->name) &&
            !has_option(command->options, option->name))
            return FAIL(error, "usage", "%s does not take --%s; see clvitals %s --help",
                        command->name, option->name, command->name);
        /* An unset variable in a script must not come to mean every device. */
        if (strcmp(option->name, "device") == 0 &&
            !option->value[strspn(option->value, ", \t\r\n")])
            return FAIL(error, "usage", "--device is empty");
    }
    for (int i = 0; invocation->words[i]; i++)
        if (i >= command->most_words)
            return FAIL(error, "usage", "%s does not take '%.80s'; see clvitals %s --help",
                        command->name, invocation->words[i], command->name);
    return true;
}

/* Each value of an option up to the first of the `ends`, in one text that the caller frees. NULL if
 * there is none. */
static char *join_values(const struct invocation *invocation, const char *name, const char *ends,
                         const char *separator)
{
    struct buffer list = {0};
    for (const struct given_option *option = invocation->options; option->name; option++) {
        if (strcmp(option->name, name) != 0)
            continue;
        char *item = mem_strdup(option->value);
        item[strcspn(item, ends)] = '\0';
        buffer_add_item(&list, separator, text_trim(item));
        free(item);
    }
    return list.data;
}

static int run_command(const struct command *command, struct invocation *invocation)
{
    struct error error;
    if (!check_arguments(command, invocation, &error))
        return command_fail(invocation, &error, EXIT_USAGE);
    char *devices = join_values(invocation, "device", "", ",");
    invocation->device = devices;
    invocation->typed_settings = join_values(invocation, "set", "=", " ");
    if (invocation->typed_settings)
        text_lower(invocation->typed_settings);
    int status = EXIT_USAGE;
    config_defaults(&invocation->settings);
    if (command_read_settings(invocation, &invocation->settings, &error)) {
        invocation->loop = loop_new();
        status = command->run(invocation);
        loop_free(invocation->loop);
    } else {
        command_fail(invocation, &error, status);
    }
    config_free(&invocation->settings);
    free(invocation->typed_settings);
    free(devices);
    return status;
}

static int refuse_command(const struct invocation *invocation, const char *name)
{
    struct buffer names = {0};
    for (const struct command *const *command = commands; *command; command++)
        buffer_add_item(&names, ", ", (*command)->name);
    if (name)
        command_refuse(invocation, "'%.80s' is no command; there are %s", name, names.data);
    else
        command_refuse(invocation, "give a command: %s; see clvitals --help", names.data);
    buffer_free(&names);
    return EXIT_USAGE;
}

static int dispatch(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    const struct command *command = name ? command_find(name) : NULL;
    if (command_option(invocation, "help"))
        return help_command.run(invocation);
    if (command_option(invocation, "version")) {
        puts(invocation->json ? "{\"version\": \"" CLVITALS_VERSION "\"}"
                              : "clvitals " CLVITALS_VERSION);
        return EXIT_SUCCESS;
    }
    if (!command)
        return refuse_command(invocation, name);
    invocation->words++;
    /* The help is there even when the settings cannot be read. */
    return command == &help_command ? command->run(invocation) : run_command(command, invocation);
}

int cli_main(int argc, char **argv, catalogue_entry *catalogue)
{
    struct error error = {0};
    struct given_option *options = read_options(argc, argv, &error);
    struct invocation invocation = {
        .catalogue = catalogue, .options = options, .words = argv + optind};
    invocation.json = command_option(&invocation, "json");
    invocation.state_dir = command_option(&invocation, "state-dir");
    int status = error.code ? command_fail(&invocation, &error, EXIT_USAGE) : dispatch(&invocation);
    free(options);
    /* A report that did not reach its file is a failure. */
    return (fflush(stdout) == 0 && !ferror(stdout)) || status ? status : EXIT_FAILURE;
}

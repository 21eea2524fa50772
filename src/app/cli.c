#include "app/cli.h"

#include "app/command.h"
#include "app/config.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/version.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char system_config[] = "/etc/clvitals/clvitals.conf";

static const char usage[] =
    "clvitals: what GPUs a machine has, how they are doing, and whether they compute correctly\n"
    "\n"
    "  clvitals serve [--listen ADDRESS:PORT]\n"
    "      Run the daemon in the foreground (default 127.0.0.1:8080).\n"
    "  clvitals info [--all] [--contexts] [--json]\n"
    "      Print platforms, devices and problems. --all adds every property, and --contexts\n"
    "      tries a context of each device type on each platform.\n"
    "  clvitals bench [NAME [KEY=VALUE...]] [--device D] [--force] [--json]\n"
    "      Run a workload or suite (default peak); exit 0 only if it is done and verified.\n"
    "      D is an id, default, all, gpus, or a type with an optional index (gpu, gpu:1, cpu).\n"
    "      For several, put commas between them, or repeat --device.\n"
    "  clvitals check [--device D] [--json]\n"
    "      Check every GPU; exit 0 if healthy or degraded, 1 if faulty, 2 if it cannot tell.\n"
    "  clvitals baselines [WORKLOAD] [--device D] [--reset] [--json]\n"
    "      Print the baselines, or forget them.\n"
    "  clvitals clear --device D [--note TEXT] [--accept-link] [--json]\n"
    "      Dismiss what is held against a device, the machine or all, once it has been seen to.\n"
    "      --accept-link also takes a card's links as they now are for sound.\n"
    "\n"
    "Options of every command:\n"
    "  --config FILE            instead of /etc/clvitals/clvitals.conf\n"
    "  --set SECTION.KEY=VALUE  one setting, over the file's\n"
    "  --state-dir DIR          instead of /var/lib/clvitals or ~/.local/state/clvitals\n"
    "  --help, --version\n";

static const struct command {
    const char *name;
    int (*run)(struct invocation *invocation);
    const char *options; /* the letters of its own */
    int most_words;
} commands[] = {
    {"serve", command_serve, "l", 0},
    {"info", command_info, "jax", 0},
    {"bench", command_bench, "jdf", INT_MAX},
    {"check", command_check, "jd", 0},
    {"baselines", command_baselines, "jdrn", 1},
    {"clear", command_clear, "jdnL", 0},
};

static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},
    {"state-dir", required_argument, NULL, 'S'},
    {"set", required_argument, NULL, 's'},
    {"listen", required_argument, NULL, 'l'},
    {"device", required_argument, NULL, 'd'},
    {"json", no_argument, NULL, 'j'},
    {"all", no_argument, NULL, 'a'},
    {"contexts", no_argument, NULL, 'x'},
    {"force", no_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"reset", no_argument, NULL, 'r'},
    {"note", required_argument, NULL, 'n'},
    {"accept-link", no_argument, NULL, 'L'},
    {0},
};

/* Each option's last value by its letter ("" for a flag), and those that may be repeated. */
struct arguments {
    const char *values[128];
    char **assignments;
    struct buffer devices;
    struct buffer typed_settings;
    struct error error; /* the first among them */
};

/* The library's own messages would pass a terminal's escape codes on. */
static void refuse_option(int outcome, const char *word, struct error *error)
{
    if (error->code)
        return;
    if (outcome == ':')
        error_set(error, "usage", "%.80s needs a value", word);
    else if (optopt && !text_starts_with(word, "--"))
        error_set(error, "usage", "-%c is no option; see clvitals --help", optopt);
    else
        error_set(error, "usage", "'%.80s' is no option, or takes no value; see clvitals --help",
                  word);
}

static void read_options(int argc, char **argv, struct arguments *arguments)
{
    char **assignment = arguments->assignments;
    for (int letter = 0; (letter = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (letter == '?' || letter == ':')
            refuse_option(letter, argv[optind - 1], &arguments->error);
        else
            arguments->values[letter] = optarg ? optarg : "";
        if (letter == 's')
            *assignment++ = optarg;
        /* An unset variable in a script must not come to mean every device. */
        if (letter == 'd' && !optarg[strspn(optarg, ", \t\r\n")])
            error_set(&arguments->error, "usage", "--device is empty");
        if (letter == 'd')
            buffer_add_item(&arguments->devices, ",", text_trim(optarg));
    }
}

static void print_help(catalogue_entry *catalogue)
{
    printf("%s\nWorkloads and suites:\n", usage);
    for (; *catalogue; catalogue++)
        printf("  %-17s %s\n", (*catalogue)->name, (*catalogue)->summary);
}

static const struct command *find_command(char **words, const struct arguments *arguments,
                                          struct error *error)
{
    const struct command *command = NULL;
    for (size_t i = 0; words[0] && i < COUNT_OF(commands); i++)
        if (strcasecmp(commands[i].name, words[0]) == 0)
            command = &commands[i];
    if (!command) {
        error_set(
            error, "usage",
            "give a command: serve, info, bench, check, baselines or clear; see clvitals --help");
        return NULL;
    }
    for (const struct option *option = options; option->name; option++)
        if (arguments->values[option->val] && !strchr("cSs", option->val) &&
            !strchr(command->options, option->val))
            error_set(error, "usage", "%s does not take --%s", command->name, option->name);
    for (int i = 1; words[i] && !error->code; i++)
        if (i > command->most_words)
            error_set(error, "usage", "%s does not take '%s'", command->name, words[i]);
    return error->code ? NULL : command;
}

static bool configure(struct settings *settings, struct arguments *arguments, struct error *error)
{
    const char *file = arguments->values['c'];
    if (!file && access(system_config, F_OK) == 0)
        file = system_config;
    if (file && !config_read(settings, file, error))
        return false;
    for (char **assignment = arguments->assignments; *assignment; assignment++) {
        char *equals = strchr(*assignment, '=');
        if (!equals)
            return FAIL(error, "usage", "--set takes SECTION.KEY=VALUE, not '%s'", *assignment);
        char name[128];
        text_format(name, sizeof name, "%.*s", (int)(equals - *assignment), *assignment);
        if (!config_set(settings, name, text_trim(equals + 1), error))
            return false;
        text_lower(name);
        buffer_add_item(&arguments->typed_settings, " ", name);
    }
    settings->try_contexts = arguments->values['x'];
    const char *listen = arguments->values['l'];
    return !listen || config_set(settings, "http.listen", listen, error);
}

static int run_command(char **words, struct arguments *arguments, catalogue_entry *catalogue)
{
    struct invocation invocation = {
        .state_dir = arguments->values['S'],
        .catalogue = catalogue,
        .json = arguments->values['j'],
        .all = arguments->values['a'],
        .force = arguments->values['f'],
        .reset = arguments->values['r'],
        .accept_link = arguments->values['L'],
        .device = arguments->devices.data,
        .note = arguments->values['n'],
        .words = words + 1,
    };
    struct error *error = &arguments->error;
    int status = EXIT_USAGE;
    config_defaults(&invocation.settings);
    const struct command *command = error->code ? NULL : find_command(words, arguments, error);
    if (command && configure(&invocation.settings, arguments, error)) {
        invocation.typed_settings = arguments->typed_settings.data;
        invocation.loop = loop_new();
        status = command->run(&invocation);
        loop_free(invocation.loop);
    } else {
        command_fail(&invocation, error, status);
    }
    config_free(&invocation.settings);
    return status;
}

int cli_main(int argc, char **argv, catalogue_entry *catalogue)
{
    struct arguments arguments = {.assignments = mem_alloc((size_t)argc * sizeof(char *))};
    int status = EXIT_SUCCESS;
    read_options(argc, argv, &arguments);
    if (arguments.values['h'] && !arguments.error.code)
        print_help(catalogue);
    else if (arguments.values['V'] && !arguments.error.code)
        puts("clvitals " CLVITALS_VERSION);
    else
        status = run_command(argv + optind, &arguments, catalogue);
    free(arguments.assignments);
    buffer_free(&arguments.devices);
    buffer_free(&arguments.typed_settings);
    /* A report that did not reach its file is a failure. */
    return (fflush(stdout) == 0 && !ferror(stdout)) || status ? status : EXIT_FAILURE;
}

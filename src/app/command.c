#include "app/command.h"

#include "app/config.h"
#include "base/log.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HIGHEST_LIMIT = 100000
};

static const char system_config[] = "/etc/clvitals/clvitals.conf";

const char *command_option(const struct invocation *invocation, const char *name)
{
    const struct given_option *last = NULL;
    for (const struct given_option *option = invocation->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            last = option;
    return last ? last->value : NULL;
}

bool command_read_limit(const struct invocation *invocation, size_t *limit)
{
    const char *text = command_option(invocation, "limit");
    double number = (double)*limit;
    if (text && !(text_to_number(text, &number) && number >= 1 && number <= HIGHEST_LIMIT &&
                  number == floor(number))) {
        command_refuse(invocation, "--limit takes a whole number from 1 to %d, not '%.60s'",
                       HIGHEST_LIMIT, text);
        return false;
    }
    *limit = (size_t)number;
    return true;
}

static bool read_time(const struct invocation *invocation, const char *name, int64_t *wall_ms,
                      char out[RFC3339_SIZE])
{
    const char *text = command_option(invocation, name);
    if (text && !clock_parse(text, clock_wall_ms(), wall_ms)) {
        command_refuse(invocation,
                       "--%s takes a duration before now, such as 2h, or a time such as "
                       "'2027-01-02 09:45', not '%.60s'",
                       name, text);
        return false;
    }
    if (text)
        clock_format(*wall_ms, out);
    return true;
}

bool command_read_stretch(const struct invocation *invocation, struct stretch *stretch)
{
    *stretch = (struct stretch){0};
    if (!read_time(invocation, "since", &stretch->since_ms, stretch->since) ||
        !read_time(invocation, "until", &stretch->until_ms, stretch->until))
        return false;
    if (stretch->until[0] && stretch->until_ms < stretch->since_ms) {
        command_refuse(invocation, "--until is before --since");
        return false;
    }
    return true;
}

static bool assign(struct settings *settings, char *assignment, struct error *error)
{
    char *equals = strchr(assignment, '=');
    if (!equals)
        return FAIL(error, "usage", "--set takes SECTION.KEY=VALUE, not '%s'", assignment);
    char name[128];
    text_format(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    return config_set(settings, name, text_trim(equals + 1), error);
}

bool command_read_settings(const struct invocation *invocation, struct settings *settings,
                           struct error *error)
{
    const char *file = command_option(invocation, "config");
    if (!file && access(system_config, F_OK) == 0)
        file = system_config;
    if (file && !config_read(settings, file, error))
        return false;
    for (const struct given_option *option = invocation->options; option->name; option++)
        if (option->value && strcmp(option->name, "set") == 0 &&
            !assign(settings, option->value, error))
            return false;
    settings->try_contexts = command_option(invocation, "contexts");
    const char *listen = command_option(invocation, "listen");
    return !listen || config_set(settings, "http.listen", listen, error);
}

int command_fail(const struct invocation *invocation, const struct error *error, int status)
{
    log_line("%s", error->message);
    if (invocation->json) {
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddItemToObject(tree, "error", json_error(error));
        command_print_json(tree);
    }
    return status;
}

int command_refuse(const struct invocation *invocation, const char *format, ...)
{
    struct error error = {.code = "usage"};
    va_list args;
    va_start(args, format);
    text_vformat(error.message, sizeof error.message, format, args);
    va_end(args);
    return command_fail(invocation, &error, EXIT_USAGE);
}

int command_fail_request(const struct invocation *invocation, const struct response *response)
{
    struct error error = response->error;
    const char *code = json_text(json_member(response->json, "error"), "code");
    if (code[0])
        error.code = code;
    bool is_bad_input = response->status == 400 || response->status == 404;
    return command_fail(invocation, &error, is_bad_input ? EXIT_USAGE : EXIT_FAILURE);
}

int command_show(const struct invocation *invocation, struct response *response,
                 void (*print)(const cJSON *json))
{
    int status = EXIT_SUCCESS;
    if (response->error.code)
        status = command_fail_request(invocation, response);
    else if (invocation->json && response->text.data)
        fputs(response->text.data, stdout);
    else if (invocation->json) /* it was put together from several */
        command_print_json(cJSON_Duplicate(response->json, true));
    else
        print(response->json);
    response_free(response);
    return status;
}

void command_print_json(cJSON *tree)
{
    char *text = json_print_readable(tree);
    fputs(text, stdout);
    free(text);
}

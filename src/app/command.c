#include "app/command.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>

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

int command_fail_request(const struct invocation *invocation, const struct response *response)
{
    struct error error = response->error;
    const char *code = json_text(json_member(response->json, "error"), "code");
    if (code[0])
        error.code = code;
    bool is_bad_input = response->status == 400 || response->status == 404;
    return command_fail(invocation, &error, is_bad_input ? EXIT_USAGE : EXIT_FAILURE);
}

void command_print_json(cJSON *tree)
{
    char *text = json_print_readable(tree);
    fputs(text, stdout);
    free(text);
}

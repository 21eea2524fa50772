#include "app/removal.h"

#include "base/log.h"
#include "base/text.h"
#include "model/inventory.h"

#include <stdio.h>
#include <stdlib.h>

static struct response remove_from(struct client *client, const char *route, const char *device,
                                   const char *const *arguments)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/", route);
    path_add_escaped(&path, device);
    path_add_argument(&path, "note", command_option(client->invocation, "note"));
    for (; arguments[0]; arguments += 2)
        path_add_argument(&path, arguments[0], arguments[1]);
    struct response response = client_call(client, "DELETE", path.data, NULL);
    buffer_free(&path);
    return response;
}

int removal_run(struct client *client, const char *route, const char *const *arguments,
                const char *what)
{
    const struct invocation *invocation = client->invocation;
    const char *selector = invocation->device ? invocation->device : "all";
    double count = 0;
    char kept_in[NAME_SIZE] = "";
    for (char device[NAME_SIZE]; inventory_next_selector(&selector, device);) {
        struct response response = remove_from(client, route, device, arguments);
        int status =
            response.error.code ? command_fail_request(invocation, &response) : EXIT_SUCCESS;
        if (status && count > 0)
            log_line("%.0f were removed from the devices before it", count);
        count += json_number(response.json, "removed");
        json_copy_text(response.json, "kept_in", kept_in, sizeof kept_in);
        response_free(&response);
        if (status)
            return status;
    }
    if (invocation->json) {
        cJSON *tree = cJSON_CreateObject();
        json_add_number(tree, "removed", count);
        command_print_json(tree);
    } else {
        printf("%.0f %s%s removed\n", count, what, count == 1 ? "" : "s");
    }
    if (kept_in[0])
        log_line("those in %s stay, as this user cannot write there: use sudo", kept_in);
    return kept_in[0] ? EXIT_FAILURE : EXIT_SUCCESS;
}

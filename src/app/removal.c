#include "app/removal.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>

int removal_run(struct client *client, const char *route, const char *const *arguments,
                const char *what)
{
    const struct invocation *invocation = client->invocation;
    struct buffer path = {0};
    buffer_printf(&path, "%s/", route);
    path_add_escaped(&path, invocation->device ? invocation->device : "all");
    path_add_argument(&path, "note", command_option(invocation, "note"));
    for (; arguments[0]; arguments += 2)
        path_add_argument(&path, arguments[0], arguments[1]);
    struct response response = client_call(client, "DELETE", path.data, NULL);
    buffer_free(&path);
    double count = json_number(response.json, "removed");
    const char *kept_in = json_text(response.json, "kept_in");
    int status = kept_in[0] ? EXIT_FAILURE : EXIT_SUCCESS;
    if (response.error.code)
        status = command_fail_request(invocation, &response);
    else if (invocation->json)
        fputs(response.text.data, stdout);
    else
        printf("%.0f %s%s removed\n", count, what, count == 1 ? "" : "s");
    if (kept_in[0])
        log_line("those in %s stay, as this user cannot write there: use sudo", kept_in);
    response_free(&response);
    return status;
}

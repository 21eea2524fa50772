#include "app/command.h"

#include <stdio.h>
#include <stdlib.h>

struct service *command_start_service(const struct invocation *invocation)
{
    struct service *service =
        service_start(invocation->loop, &invocation->settings, invocation->catalogue);
    while (!(service->ready && probes_settled(&service->probes) &&
             monitor_settled(&service->monitor)) &&
           !loop_interrupted(invocation->loop))
        loop_turn(invocation->loop);
    return service;
}

void command_print_json(cJSON *tree)
{
    char *text = json_print_readable(tree);
    fputs(text, stdout);
    free(text);
}

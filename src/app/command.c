#include "app/command.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct service *command_start_service(const struct invocation *invocation)
{
    struct service *service =
        service_start(invocation->loop, &invocation->settings, invocation->catalogue);
    while (!(service->ready && probes_settled(&service->probes) &&
             monitor_settled(&service->monitor) && service->sync.loaded) &&
           !loop_interrupted(invocation->loop))
        loop_turn(invocation->loop);
    return service;
}

bool command_follow(struct service *service, const struct job *job)
{
    if (loop_interrupted(service->loop))
        service_cancel(service, job->id);
    if (job_has_ended(job))
        return false;
    bool terminal = isatty(STDERR_FILENO);
    if (terminal)
        fprintf(stderr, "%s: %.0f%%", job->request.params.workload->name, 100 * job_progress(job));
    loop_turn(service->loop);
    if (terminal)
        fputs("\r\033[K", stderr);
    return true;
}

bool command_settle(struct service *service)
{
    store_sync_refresh(&service->sync);
    while ((!store_sync_is_idle(&service->sync) || service->update.running) &&
           !loop_interrupted(service->loop))
        loop_turn(service->loop);
    struct problems problems = {0};
    store_sync_report(&service->sync, &problems);
    for (size_t i = 0; i < problems.count; i++)
        log_line("%s. %s", problems.items[i].message, problems.items[i].hint);
    bool sound = !problems.count;
    problems_clear(&problems);
    return sound;
}

void command_end_service(struct service *service)
{
    service_stop(service);
    service_free(service);
}

void command_print_json(cJSON *tree)
{
    char *text = json_print_readable(tree);
    fputs(text, stdout);
    free(text);
}

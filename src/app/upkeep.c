/* clvitals baselines and clvitals clear: the operator's corrections to what is remembered. */
#include "app/command.h"

#include "app/units.h"
#include "base/log.h"
#include "base/text.h"
#include "health/baseline.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* One device's id, or "" for all. */
static bool choose_device(const struct service *service, const char *selector, char id[ID_SIZE])
{
    id[0] = '\0';
    if (!selector || strcasecmp(selector, "all") == 0)
        return true;
    struct error error;
    const char *known = service_device_id(service, selector);
    const struct device **chosen =
        known ? NULL : inventory_select(&service->inventory, selector, &error);
    if (known || (chosen && !chosen[1]))
        text_copy(id, ID_SIZE, known ? known : chosen[0]->id);
    else
        log_line("%s", chosen ? "--device must be one device, or all" : error.message);
    free(chosen);
    return id[0];
}

/* What the system's daemon holds is changed only by those who can write its directory. */
static int finish_change(struct service *service, size_t count, const char *what)
{
    const char *system = service->settings->daemon_state_dir;
    if (!command_settle(service))
        return EXIT_FAILURE;
    printf("%zu %s%s removed\n", count, what, count == 1 ? "" : "s");
    if (!service->sync.system.count)
        return EXIT_SUCCESS;
    log_line("those in %s stay, as this user cannot write there: use sudo, or the daemon's API",
             system);
    return EXIT_FAILURE;
}

static void print_baselines(const cJSON *list)
{
    if (!list->child)
        puts("There are no baselines. A verified run sets one.");
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, list)
        printf("%-20s %-24s %16s  set %.10s, latest run at %.0f%%\n", json_text(entry, "device"),
               json_text(entry, "label"),
               show_quantity(json_number(entry, "value"), json_text(entry, "unit")).text,
               json_text(entry, "set_at"), 100 * json_number(entry, "latest_ratio"));
}

static int list_baselines(const struct invocation *invocation, struct service *service,
                          const char *id, const char *workload)
{
    /* A check goes by the system's where there is one, and so that is the one to show. */
    struct ledger both = {0};
    const struct ledger *ledgers[] = {&service->sync.ledger, &service->sync.system};
    for (size_t i = 0; i < 2; i++)
        LEDGER_EACH (record, ledgers[i], id, RECORD_BASELINE)
            *ledger_edit(&both, record->device_id, record->kind, record->key) = *record;
    cJSON *page = baselines_to_json(&both, service->catalogue, id, workload);
    ledger_free(&both);
    if (service->sync.unreadable.code) {
        log_line("%s", service->sync.unreadable.message);
        cJSON_Delete(page);
        return EXIT_FAILURE;
    }
    if (invocation->json) {
        command_print_json(page);
        return EXIT_SUCCESS;
    }
    print_baselines(json_member(page, "baselines"));
    cJSON_Delete(page);
    return EXIT_SUCCESS;
}

int command_baselines(const struct invocation *invocation)
{
    const char *name = invocation->words[0];
    const struct workload_info *info = name ? catalogue_find(invocation->catalogue, name) : NULL;
    if (name && (!info || info->members)) {
        log_line("'%s' is no workload; clvitals --help lists them", name);
        return EXIT_USAGE;
    }
    struct service *service = command_start_service(invocation);
    const char *workload = info ? info->name : NULL;
    char id[ID_SIZE];
    int status = EXIT_USAGE;
    if (choose_device(service, invocation->device, id))
        status = invocation->reset
                     ? finish_change(service,
                                     service_reset_baselines(service, id[0] ? id : NULL, workload),
                                     "baseline")
                     : list_baselines(invocation, service, id[0] ? id : NULL, workload);
    command_end_service(service);
    return status;
}

static void print_standing(struct service *service, const char *id)
{
    LEDGER_EACH (finding, &service->sync.ledger, id, RECORD_FINDING)
        printf("still holds: %s%s%s\n", finding->device_id, finding->device_id[0] ? ": " : "",
               finding->finding.message);
}

int command_clear(const struct invocation *invocation)
{
    if (!invocation->device) {
        log_line("clear needs --device, with an id or all");
        return EXIT_USAGE;
    }
    struct service *service = command_start_service(invocation);
    char id[ID_SIZE];
    int status = EXIT_USAGE;
    if (choose_device(service, invocation->device, id)) {
        status =
            finish_change(service, service_dismiss_reasons(service, id[0] ? id : NULL), "reason");
        print_standing(service, id[0] ? id : NULL);
    }
    command_end_service(service);
    return status;
}

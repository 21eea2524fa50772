/* What the health rules see of the service, and the operator's corrections. */
#include "service/service_parts.h"

#include "health/baseline.h"

#include <string.h>

struct health_inputs service_health_inputs(struct service *service)
{
    struct store_sync *sync = &service->sync;
    return (struct health_inputs){
        .ledger = &sync->ledger,
        .system = &sync->system,
        .inventory = &service->inventory,
        .cards = service->monitor.cards,
        .tolerance = service->settings->tolerance,
        .expected_gpus = service->settings->expected_gpus,
        .is_daemon = service->settings->is_daemon,
        .daemon_runs = sync->daemon_runs,
        .nameless_loss = monitor_unopened_count(&service->monitor) > 0,
        .listed = probes_settled(&service->probes) && !service->stopping,
        .unreadable = !sync->loaded           ? "the history has not been read yet"
                      : sync->unreadable.code ? sync->unreadable.message
                                              : NULL,
    };
}

const char *service_device_id(const struct service *service, const char *id)
{
    const struct device *device = inventory_device(&service->inventory, id);
    const char *recorded = ledger_device_id(&service->sync.ledger, id);
    return device ? device->id : recorded ? recorded : ledger_device_id(&service->sync.system, id);
}

size_t service_dismiss_reasons(struct service *service, const char *device_id)
{
    size_t count = reasons_dismiss(&service->sync.ledger, device_id);
    const struct inventory *inventory = &service->inventory;
    for (size_t i = 0; device_id && i < inventory->device_count; i++) {
        const struct device *listing = inventory->devices[i];
        if (listing->same_as && strcmp(listing->same_as->id, device_id) == 0)
            count += reasons_dismiss(&service->sync.ledger, listing->id);
    }
    service_announce(service);
    return count;
}

size_t service_reset_baselines(struct service *service, const char *device_id, const char *workload)
{
    size_t count = baselines_reset(&service->sync.ledger, device_id, workload);
    service_announce(service);
    return count;
}

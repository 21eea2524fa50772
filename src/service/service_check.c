/* A check, from choosing its devices to its verdict. */
#include "service/service_state.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    PATIENCE_MS = 1200, /* with a benchmark that is ahead of it in the queue */
    LAST_LOOK_MS = 1000,
};

struct check {
    enum {
        CHECK_RUNNING,
        CHECK_LOOKING, /* for the memory errors and Xids that the suite has just provoked */
        CHECK_STORING,
        CHECK_DONE,
    } step;
    struct job *job; /* NULL if nothing could be run */
    struct error doubt;
    char **device_ids; /* up to a NULL; NULL for the whole machine */
    size_t device_count;
    bool with_machine;
    uint64_t first_look;
    uint64_t ticket;
    struct loop_timer limit; /* of the patience, and then of the last look */
    struct check *next;
};

static void add_to_scope(struct check *check, const char *id)
{
    check->device_ids = mem_resize(check->device_ids, check->device_count + 2, sizeof(char *));
    check->device_ids[check->device_count++] = mem_strdup(id);
    check->device_ids[check->device_count] = NULL;
}

/* A lost card is in nobody's list, and the cards after it have moved up into its number. */
static void choose_machine(const struct ledger *ledger, struct check *check)
{
    check->with_machine = true;
    LEDGER_EACH (record, ledger, NULL, RECORD_FINDING) {
        const struct known_card *known = known_card_find(ledger, record->holder);
        if (known && known->presence != PRESENCE_REMOVED &&
            record->finding.reason == REASON_CARD_LOST)
            add_to_scope(check, known->identity.device_id);
    }
}

/* What is held against a named card counts even if nothing can run on it. */
static void choose_named(struct service *service, struct check *check, const char *selector,
                         bool *marks)
{
    const struct inventory *inventory = &service->inventory;
    check->device_ids = mem_alloc(sizeof(char *));
    for (char item[NAME_SIZE]; inventory_next_selector(&selector, item);) {
        if (strcasecmp(item, "machine") == 0) {
            choose_machine(&service->sync.ledger, check);
        } else if (!inventory_mark(inventory, item, marks)) {
            const char *id = service_device_id(service, item);
            if (id)
                add_to_scope(check, id);
            inventory_explain_no_match(inventory, item, &check->doubt);
        }
    }
    for (size_t i = 0; i < inventory->device_count; i++)
        if (marks[i])
            add_to_scope(check, device_card(inventory->devices[i])->id);
}

static const char *choose_all(const struct health_inputs *inputs, struct check *check, bool *marks)
{
    if (verdict_expects_gpu(inputs)) {
        if (!inventory_mark(inputs->inventory, "gpus", marks))
            error_set(&check->doubt, "no_device",
                      "OpenCL can run on no GPU; `clvitals info` says why");
        return "gpus";
    }
    if (inputs->driver_trouble)
        error_set(&check->doubt, "no_device", "%s", inputs->driver_trouble);
    else if (!inventory_mark(inputs->inventory, "default", marks))
        inventory_explain_no_match(inputs->inventory, "default", &check->doubt);
    return "default";
}

struct check *service_check_start(struct service *service, const struct request *request,
                                  enum submission *outcome, struct error *error)
{
    *outcome = jobs_find_room(service, error);
    if (*outcome != SUBMISSION_QUEUED)
        return NULL;
    struct check *check = mem_alloc(sizeof *check);
    check->limit = (struct loop_timer){.on_due = service_update, .context = service};
    bool *marks = mem_alloc((service->inventory.device_count + 1) * sizeof *marks);
    struct request placed = *request;
    struct health_inputs inputs = service_health_inputs(service);
    if (!placed.selector[0] && inputs.confined && verdict_expects_gpu(&inputs))
        text_copy(placed.selector, sizeof placed.selector, "gpus,machine");
    if (placed.selector[0])
        choose_named(service, check, placed.selector, marks);
    else
        text_copy(placed.selector, sizeof placed.selector, choose_all(&inputs, check, marks));
    const struct device **devices = inventory_marked(&service->inventory, marks);
    if (devices[0]) {
        check->job = jobs_enqueue(service, &placed, devices);
        check->job->users++;
    }
    free(devices);
    free(marks);
    loop_start_timer(service->view.loop, &check->limit, PATIENCE_MS);
    check->next = service->checks;
    service->checks = check;
    service_update_soon(service);
    return check;
}

static bool have_cards_answered(const struct service *service, const struct check *check)
{
    for (const struct card *card = service->monitor.cards; card; card = card->next)
        if (card->state == CARD_UP && card->answered_check < check->first_look)
            return false;
    return true;
}

static void step(struct service *service, struct check *check)
{
    if (check->step == CHECK_RUNNING && check->job && !check->limit.running)
        precedence_refuse_behind_benchmarks(service, check->job);
    bool has_run = !check->job || (job_has_ended(check->job) && !service_is_diagnosing(service));
    if (check->step == CHECK_RUNNING && has_run) {
        check->first_look = service->monitor.checks_asked + 1;
        for (const struct card *card = service->monitor.cards; card; card = card->next)
            monitor_check_thoroughly(&service->monitor, card);
        loop_start_timer(service->view.loop, &check->limit, LAST_LOOK_MS);
        check->step = CHECK_LOOKING;
    }
    if (check->step == CHECK_LOOKING &&
        (!check->limit.running || have_cards_answered(service, check))) {
        loop_stop_timer(service->view.loop, &check->limit);
        check->ticket = service_flush(service);
        check->step = CHECK_STORING;
    }
    if (check->step == CHECK_STORING && service_is_stored(service, check->ticket))
        check->step = CHECK_DONE;
}

void checks_step(struct service *service)
{
    for (struct check *check = service->checks; check; check = check->next)
        step(service, check);
}

bool service_check_is_done(const struct check *check)
{
    return check->step == CHECK_DONE;
}

cJSON *service_check_to_json(struct service *service, const struct check *check)
{
    struct health_inputs inputs = service_health_inputs(service);
    bool has_ended = check->job && job_has_ended(check->job);
    struct verdict_scope scope = {.device_ids = (const char *const *)check->device_ids,
                                  .with_machine = check->with_machine,
                                  .check = has_ended ? check->job : NULL};
    if (check->doubt.code)
        scope.doubt = check->doubt.message;
    else if (check->step != CHECK_DONE)
        scope.doubt = "the check was cut short";
    struct verdict verdict = verdict_reach(&inputs, scope);
    char *line = verdict_explain(&verdict);
    cJSON *tree = verdict_to_json(&verdict, true);
    verdict_free(&verdict);
    json_add_text(tree, "reason", line);
    free(line);
    cJSON_AddItemToObject(tree, "job",
                          check->job ? job_to_json(check->job, (struct result_choice){RESULTS_ALL})
                                     : cJSON_CreateNull());
    return tree;
}

void service_check_end(struct service *service, struct check *check)
{
    struct check **place = &service->checks;
    while (*place != check)
        place = &(*place)->next;
    *place = check->next;
    if (check->job)
        service_release_job(service, check->job->id);
    loop_stop_timer(service->view.loop, &check->limit);
    for (size_t i = 0; i < check->device_count; i++)
        free(check->device_ids[i]);
    free(check->device_ids);
    free(check);
}

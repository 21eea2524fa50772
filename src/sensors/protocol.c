#include "sensors/protocol.h"

#include "base/mem.h"
#include "base/message.h"
#include "base/text.h"

#include <string.h>

const char *const sampler_order_names[SAMPLER_ORDER_COUNT + 1] = {
    [SAMPLER_START] = "start",
    [SAMPLER_LOOK] = "look",
    [SAMPLER_WATCH] = "watch",
    [SAMPLER_GUARD] = "guard",
};

const char *const sampler_reply_names[SAMPLER_REPLY_COUNT + 1] = {
    [SAMPLER_CARD] = "card", [SAMPLER_CONDITIONS] = "conditions", [SAMPLER_COMPUTING] = "computing",
    [SAMPLER_XID] = "xid",   [SAMPLER_ROUND] = "round",           [SAMPLER_FAILED] = "failed",
};

#define TEXT_MEMBER(member)                                                                        \
    .key = #member, .offset = offsetof(struct card_description, member),                           \
    .size = sizeof(((struct card_description *)NULL)->member)

static const struct {
    const char *key;
    size_t offset;
    size_t size;
} description_texts[] = {
    {TEXT_MEMBER(name)},           {TEXT_MEMBER(vendor)},          {TEXT_MEMBER(driver_version)},
    {TEXT_MEMBER(unique_id)},      {TEXT_MEMBER(serial)},          {TEXT_MEMBER(part_number)},
    {TEXT_MEMBER(firmware)},       {TEXT_MEMBER(inforom_version)}, {TEXT_MEMBER(gsp_firmware)},
    {TEXT_MEMBER(partition_mode)},
};

static cJSON *new_keyed(const char *type, const char *key)
{
    cJSON *message = message_new(type);
    json_add_clean_text(message, "key", key);
    return message;
}

/* An address can be written in several ways, and a card must have one key. */
static void decode_key(const cJSON *message, char key[ID_SIZE])
{
    pci_address_parse(json_text(message, "key"), key);
    if (!key[0])
        json_copy_text(message, "key", key, ID_SIZE);
}

static bool decode_flag(const cJSON *message, const char *key)
{
    return cJSON_IsTrue(json_member(message, key));
}

cJSON *protocol_encode_start(const struct sampler_options *options)
{
    cJSON *message = message_new(sampler_order_names[SAMPLER_START]);
    json_add_number(message, "source", options->source);
    json_add_number(message, "interval_ms", (double)options->interval_ms);
    json_add_clean_text(message, "sysfs_root", options->sysfs_root);
    json_add_clean_text(message, "proc_root", options->proc_root);
    json_add_clean_text(message, "pod_logs_root", options->pod_logs_root);
    json_add_clean_text(message, "kubelet_checkpoint", options->kubelet_checkpoint);
    json_add_clean_text(message, "hpc_job_dir", options->hpc_job_dir);
    cJSON_AddBoolToObject(message, "processes", options->processes);
    cJSON_AddBoolToObject(message, "log", options->log);
    return message;
}

bool protocol_decode_start(const cJSON *message, struct sampler_options *options)
{
    uint64_t source = json_count(message, "source");
    if (!message_is(message, sampler_order_names[SAMPLER_START]) || source >= SOURCE_COUNT)
        return false;
    *options =
        (struct sampler_options){.source = (enum source_id)source,
                                 .interval_ms = (int64_t)json_count(message, "interval_ms"),
                                 .sysfs_root = json_text(message, "sysfs_root"),
                                 .proc_root = json_text(message, "proc_root"),
                                 .pod_logs_root = json_text(message, "pod_logs_root"),
                                 .kubelet_checkpoint = json_text(message, "kubelet_checkpoint"),
                                 .hpc_job_dir = json_text(message, "hpc_job_dir"),
                                 .processes = decode_flag(message, "processes"),
                                 .log = decode_flag(message, "log")};
    return true;
}

cJSON *protocol_encode_order(enum sampler_order type, const struct card_order *order)
{
    cJSON *message = new_keyed(sampler_order_names[type], order->key);
    json_add_number(message, "look", (double)order->look);
    cJSON_AddBoolToObject(message, "on", order->on);
    return message;
}

struct card_order protocol_decode_order(const cJSON *message)
{
    struct card_order order = {.look = json_count(message, "look"),
                               .on = decode_flag(message, "on")};
    decode_key(message, order.key);
    return order;
}

cJSON *protocol_encode_card(const struct card_report *report)
{
    cJSON *message = new_keyed(sampler_reply_names[SAMPLER_CARD], report->key);
    json_add_text(message, "state", card_state_names[report->state]);
    json_add_text(message, "failure", card_failure_names[report->failure]);
    json_add_number(message, "look", (double)report->look);
    for (size_t i = 0; i < COUNT_OF(description_texts); i++)
        json_add_text(message, description_texts[i].key,
                      (const char *)&report->description + description_texts[i].offset);
    json_add_number(message, "index", report->description.index);
    json_add_number(message, "minor", report->description.minor);
    reading_to_json(&report->reading, cJSON_AddObjectToObject(message, "values"), false);
    json_add_number(message, "computing", report->users.computing);
    json_add_number(message, "drawing", report->users.drawing);
    json_add_number(message, "allotted", report->users.allotted);
    json_add_number(message, "listed_bytes", report->users.listed_bytes);
    cJSON_AddBoolToObject(message, "system_owns_memory", report->users.system_owns_memory);
    cJSON_AddItemToObject(message, "processes", process_list_to_json(&report->processes));
    tenancy_list_add_json(&report->tenancies, message);
    cJSON_AddItemToObject(message, "mig_instances", mig_list_to_json(&report->mig_instances));
    return message;
}

struct card_report protocol_decode_card(const cJSON *message)
{
    struct card_report report = protocol_decode_conditions(message);
    int state = text_find(card_state_names, json_text(message, "state"));
    int failure = text_find(card_failure_names, json_text(message, "failure"));
    if (state == CARD_UP || state == CARD_ASLEEP)
        report.state = (enum card_state)state;
    else if (failure >= 0)
        report.failure = (enum card_failure)failure;
    report.look = json_count(message, "look");
    for (size_t i = 0; i < COUNT_OF(description_texts); i++)
        json_copy_text(message, description_texts[i].key,
                       (char *)&report.description + description_texts[i].offset,
                       description_texts[i].size);
    report.description.index = (unsigned)json_count(message, "index");
    report.description.minor = (unsigned)json_count(message, "minor");
    report.users =
        (struct card_users){.computing = json_number(message, "computing"),
                            .drawing = json_number(message, "drawing"),
                            .allotted = json_number(message, "allotted"),
                            .listed_bytes = (double)json_count(message, "listed_bytes"),
                            .system_owns_memory = decode_flag(message, "system_owns_memory")};
    process_list_from_json(&report.processes, json_member(message, "processes"));
    tenancy_list_from_json(&report.tenancies, message);
    mig_list_from_json(&report.mig_instances, json_member(message, "mig_instances"));
    return report;
}

cJSON *protocol_encode_conditions(const struct card_report *report)
{
    cJSON *message = new_keyed(sampler_reply_names[SAMPLER_CONDITIONS], report->key);
    reading_to_json(&report->reading, cJSON_AddObjectToObject(message, "values"), false);
    return message;
}

struct card_report protocol_decode_conditions(const cJSON *message)
{
    struct card_report report = {.state = CARD_DOWN, .failure = CARD_FAILURE_NONE};
    decode_key(message, report.key);
    reading_from_json(&report.reading, json_member(message, "values"));
    return report;
}

cJSON *protocol_encode_computing(const struct computing_count *computing)
{
    cJSON *message = new_keyed(sampler_reply_names[SAMPLER_COMPUTING], computing->key);
    json_add_number(message, "count", computing->count);
    return message;
}

struct computing_count protocol_decode_computing(const cJSON *message)
{
    struct computing_count computing = {.count = json_number(message, "count")};
    decode_key(message, computing.key);
    return computing;
}

cJSON *protocol_encode_xid(const struct xid_notice *xid)
{
    cJSON *message = new_keyed(sampler_reply_names[SAMPLER_XID], xid->key);
    json_add_number(message, "code", xid->code);
    return message;
}

struct xid_notice protocol_decode_xid(const cJSON *message)
{
    struct xid_notice xid = {.code = (unsigned)json_count(message, "code")};
    decode_key(message, xid.key);
    return xid;
}

cJSON *protocol_encode_round(const struct round_summary *summary)
{
    cJSON *message = message_new(sampler_reply_names[SAMPLER_ROUND]);
    json_add_measure(message, "seconds", summary->duration_s);
    json_add_number(message, "unopened", summary->unopened_count);
    json_add_number(message, "refused", summary->refused_count);
    json_add_text(message, "trouble", summary->trouble);
    json_add_text(message, "tenant_trouble", summary->tenant_trouble);
    return message;
}

struct round_summary protocol_decode_round(const cJSON *message)
{
    struct round_summary summary = {.duration_s = json_number(message, "seconds"),
                                    .unopened_count = (unsigned)json_count(message, "unopened"),
                                    .refused_count = (unsigned)json_count(message, "refused")};
    json_copy_text(message, "trouble", summary.trouble, sizeof summary.trouble);
    json_copy_text(message, "tenant_trouble", summary.tenant_trouble,
                   sizeof summary.tenant_trouble);
    return summary;
}

cJSON *protocol_encode_failure(const char *reason)
{
    cJSON *message = message_new(sampler_reply_names[SAMPLER_FAILED]);
    json_add_text(message, "message", reason);
    return message;
}

const char *protocol_decode_failure(const cJSON *message)
{
    return json_text(message, "message");
}

#include "model/tenant.h"

#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static const char *const kind_names[] = {"slurm_job", "pod", "container", "user", "unknown"};

#define TEXT_MEMBER(member)                                                                        \
    .offset = offsetof(struct tenant, member), .size = sizeof(((struct tenant *)NULL)->member)

static const struct {
    const char *key;
    size_t offset;
    size_t size;
} texts[] = {
    {"slurm_job", TEXT_MEMBER(slurm_job)},
    {"pod", TEXT_MEMBER(pod)},
    {"namespace", TEXT_MEMBER(pod_namespace)},
    {"pod_uid", TEXT_MEMBER(pod_uid)},
    {"container_name", TEXT_MEMBER(container_name)},
    {"container", TEXT_MEMBER(container_id)},
    {"user", TEXT_MEMBER(user)},
};

enum tenant_kind tenant_kind(const struct tenant *tenant)
{
    if (tenant->slurm_job[0])
        return TENANT_SLURM_JOB;
    if (tenant->pod_uid[0])
        return TENANT_POD;
    if (tenant->container_id[0])
        return TENANT_CONTAINER;
    return tenant->has_uid ? TENANT_USER : TENANT_UNKNOWN;
}

bool tenant_is_same(const struct tenant *first, const struct tenant *second)
{
    if (tenant_kind(first) != tenant_kind(second))
        return false;
    switch (tenant_kind(first)) {
    case TENANT_SLURM_JOB:
        return strcmp(first->slurm_job, second->slurm_job) == 0;
    case TENANT_POD:
        return strcmp(first->pod_uid, second->pod_uid) == 0;
    case TENANT_CONTAINER:
        return strcmp(first->container_id, second->container_id) == 0;
    case TENANT_USER:
        return first->uid == second->uid;
    default:
        return true;
    }
}

void tenant_update(struct tenant *tenant, const struct tenant *other)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = (const char *)other + texts[i].offset;
        if (text[0])
            memcpy((char *)tenant + texts[i].offset, text, texts[i].size);
    }
    if (other->has_uid) {
        tenant->has_uid = true;
        tenant->uid = other->uid;
    }
}

void tenant_name(const struct tenant *tenant, char out[TENANT_NAME_SIZE])
{
    switch (tenant_kind(tenant)) {
    case TENANT_SLURM_JOB:
        text_copy(out, TENANT_NAME_SIZE, tenant->slurm_job);
        break;
    case TENANT_POD:
        if (tenant->pod[0])
            text_format(out, TENANT_NAME_SIZE, "%s/%s", tenant->pod_namespace, tenant->pod);
        else
            text_copy(out, TENANT_NAME_SIZE, tenant->pod_uid);
        break;
    case TENANT_CONTAINER: /* as `docker ps` shortens it */
        text_format(out, TENANT_NAME_SIZE, "%.12s", tenant->container_id);
        break;
    case TENANT_USER:
        text_copy(out, TENANT_NAME_SIZE, tenant->user);
        break;
    case TENANT_UNKNOWN:
        text_copy(out, TENANT_NAME_SIZE, kind_names[TENANT_UNKNOWN]);
        break;
    }
}

void tenant_add_json(const struct tenant *tenant, cJSON *object)
{
    char name[TENANT_NAME_SIZE];
    tenant_name(tenant, name);
    json_add_text(object, "kind", kind_names[tenant_kind(tenant)]);
    json_add_text(object, "tenant", name);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_add_text(object, texts[i].key, (const char *)tenant + texts[i].offset);
    json_add_number(object, "uid", tenant->has_uid ? (double)tenant->uid : NAN);
}

struct tenant tenant_from_json(const cJSON *object)
{
    struct tenant tenant = {.has_uid = json_number(object, "uid") >= 0,
                            .uid = (unsigned)json_count(object, "uid")};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_copy_text(object, texts[i].key, (char *)&tenant + texts[i].offset, texts[i].size);
    return tenant;
}

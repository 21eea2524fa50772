#include "sensors/kubelet.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/cgroup.h"
#include "sensors/pod_logs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CHECKPOINT_BYTES = 4 << 20,
    MAX_POD_DEVICES = 1024,
};

/* NVIDIA's plugin marks a replica of a shared card with ::N, and Google's with /vgpuN. */
static void cut_replica(char *device_id)
{
    static const char *const marks[] = {"::", "/vgpu"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *mark = strstr(device_id, marks[i]);
        if (mark)
            *mark = '\0';
    }
}

static bool add_device(struct kubelet *kubelet, const cJSON *entry, const cJSON *id,
                       struct error *error)
{
    struct pod_device added = {0};
    json_copy_text(entry, "PodUID", added.tenant.pod_uid, UUID_SIZE);
    json_copy_text(entry, "ContainerName", added.tenant.container_name, ID_SIZE);
    if (!added.tenant.pod_uid[0] || !cJSON_IsString(id))
        return FAIL(error, "kubelet", "an entry lacks its pod's UID or its device's id");
    text_copy(added.device_id, sizeof added.device_id, id->valuestring);
    cut_replica(added.device_id);
    for (size_t i = 0; i < kubelet->device_count; i++) {
        const struct pod_device *known = &kubelet->devices[i];
        if (strcmp(known->device_id, added.device_id) == 0 &&
            tenant_is_same(&known->tenant, &added.tenant) &&
            strcmp(known->tenant.container_name, added.tenant.container_name) == 0)
            return true;
    }
    if (kubelet->device_count == MAX_POD_DEVICES)
        return FAIL(error, "kubelet", "it allots more than %d devices", MAX_POD_DEVICES);
    kubelet->devices = mem_resize(kubelet->devices, kubelet->device_count + 1, sizeof added);
    kubelet->devices[kubelet->device_count++] = added;
    return true;
}

/* DeviceIDs has a list of ids for each NUMA node; before Kubernetes 1.20, the ids themselves. */
static bool add_entry(struct kubelet *kubelet, const cJSON *entry, struct error *error)
{
    const cJSON *ids = json_member(entry, "DeviceIDs");
    if (!ids)
        return FAIL(error, "kubelet", "an entry has no DeviceIDs");
    for (const cJSON *item = ids->child; item; item = item->next) {
        if (cJSON_IsString(item) && !add_device(kubelet, entry, item, error))
            return false;
        for (const cJSON *id = item->child; id; id = id->next)
            if (!add_device(kubelet, entry, id, error))
                return false;
    }
    return true;
}

static bool parse_checkpoint(struct kubelet *kubelet, const char *text, struct error *error)
{
    cJSON *tree = json_parse(text, strlen(text), error);
    if (!tree)
        return false;
    const cJSON *entries = json_member(json_member(tree, "Data"), "PodDeviceEntries");
    bool valid = cJSON_IsArray(entries) || cJSON_IsNull(entries) ||
                 FAIL(error, "kubelet", "it has no list Data.PodDeviceEntries");
    for (const cJSON *entry = valid ? entries->child : NULL; entry && valid; entry = entry->next)
        valid = add_entry(kubelet, entry, error);
    cJSON_Delete(tree);
    return valid;
}

static bool is_same_version(const struct stat *first, const struct stat *second)
{
    return first->st_ino == second->st_ino && first->st_size == second->st_size &&
           first->st_mtim.tv_sec == second->st_mtim.tv_sec &&
           first->st_mtim.tv_nsec == second->st_mtim.tv_nsec;
}

/* A machine with no kubelet has no checkpoint, and that is no error. */
static bool read_checkpoint(struct kubelet *kubelet, const char *path, struct error *error)
{
    struct stat status;
    int failure = stat(path, &status) == 0 ? 0 : errno;
    if (!failure && is_same_version(&status, &kubelet->checkpoint))
        return true;
    kubelet->device_count = 0;
    kubelet->checkpoint = (struct stat){0};
    if (failure)
        return failure == ENOENT || FAIL(error, "kubelet", "%s", strerror(failure));
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_CHECKPOINT_BYTES)
        return FAIL(error, "kubelet", "it is not a file of at most %d MiB",
                    MAX_CHECKPOINT_BYTES >> 20);
    /* The kubelet may put a longer one in its place at any moment. */
    char *text = mem_resize(NULL, MAX_CHECKPOINT_BYTES + 1, 1);
    bool valid = file_read(NULL, path, text, MAX_CHECKPOINT_BYTES + 1)
                     ? parse_checkpoint(kubelet, text, error)
                     : FAIL(error, "kubelet", "%s", strerror(errno));
    free(text);
    if (valid)
        kubelet->checkpoint = status;
    return valid;
}

static void add_pods_under(const char *directory, const char *pattern, struct buffer *uids)
{
    glob_t groups = file_list(directory, pattern);
    for (size_t i = 0; i < groups.gl_pathc; i++) {
        char uid[UUID_SIZE];
        if (cgroup_find_pod(strrchr(groups.gl_pathv[i], '/'), uid))
            buffer_add_item(uids, " ", uid);
    }
    globfree(&groups);
}

/* Lists the UIDs of the pods that have a cgroup. False if the kubelet's cgroups cannot be seen. */
static bool list_running_pods(const char *sysfs_root, struct buffer *uids)
{
    /* Under cgroup v2, under v1, and where the kubelet has a cgroup root of its own. */
    static const char *const patterns[] = {"fs/cgroup/kubepods*", "fs/cgroup/memory/kubepods*",
                                           "fs/cgroup/*/*kubepods*"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(patterns) && !found; i++) {
        glob_t roots = file_list(sysfs_root, patterns[i]);
        found = roots.gl_pathc > 0;
        for (size_t j = 0; j < roots.gl_pathc; j++) {
            add_pods_under(roots.gl_pathv[j], "*pod*", uids);
            add_pods_under(roots.gl_pathv[j], "*burstable*/*pod*", uids);
            add_pods_under(roots.gl_pathv[j], "*besteffort*/*pod*", uids);
        }
        globfree(&roots);
    }
    return found;
}

static int64_t read_start_ns(const char *pod_directory, const char *container)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", pod_directory, container);
    if (stat(path, &status) != 0)
        return 0;
    return (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
}

/* An init container hands its devices on to the next, and the checkpoint lists them all. */
static void pass_over_earlier_containers(struct kubelet *kubelet)
{
    struct pod_device *end = kubelet->devices + kubelet->device_count;
    for (struct pod_device *one = kubelet->devices; one < end; one++)
        for (const struct pod_device *other = kubelet->devices; other < end; other++)
            if (other != one && other->is_current && other->started_ns >= one->started_ns &&
                strcmp(other->device_id, one->device_id) == 0 &&
                tenant_is_same(&other->tenant, &one->tenant))
                one->is_current = false;
}

/* The checkpoint goes on listing a pod that has ended. Its cgroup goes at once, and its logs only
 * when it is deleted. `running` is NULL if cgroups cannot be seen. */
static void find_current(struct kubelet *kubelet, const char *pod_logs_root, const char *running)
{
    glob_t logs = pod_logs_root[0] ? file_list(pod_logs_root, "*") : (glob_t){0};
    for (size_t i = 0; i < kubelet->device_count; i++) {
        struct pod_device *device = &kubelet->devices[i];
        const char *directory = pod_logs_name_pod(&logs, &device->tenant);
        device->is_current =
            running ? text_has_word(running, device->tenant.pod_uid) : directory || !logs.gl_pathc;
        device->started_ns =
            directory ? read_start_ns(directory, device->tenant.container_name) : 0;
    }
    globfree(&logs);
    pass_over_earlier_containers(kubelet);
}

void kubelet_refresh(struct kubelet *kubelet, const struct sampler_options *options)
{
    struct error error;
    bool is_read = read_checkpoint(kubelet, options->kubelet_checkpoint, &error);
    kubelet->is_unknown = false;
    kubelet->trouble[0] = '\0';
    if (is_read && !kubelet->device_count)
        return;
    struct buffer running = {0};
    bool sees_cgroups = list_running_pods(options->sysfs_root, &running);
    if (kubelet->device_count)
        find_current(kubelet, options->pod_logs_root, sees_cgroups ? buffer_text(&running) : NULL);
    buffer_free(&running);

    /* A kubelet that is long gone may have left a directory that only root can enter. */
    kubelet->is_unknown =
        !is_read && (sees_cgroups || access(options->kubelet_checkpoint, F_OK) == 0);
    if (kubelet->is_unknown)
        text_format(kubelet->trouble, sizeof kubelet->trouble,
                    "the kubelet's checkpoint %s cannot be read: %s", options->kubelet_checkpoint,
                    error.message);
    else if (is_read && options->processes && options->pod_logs_root[0] &&
             access(options->pod_logs_root, R_OK) != 0)
        text_format(kubelet->trouble, sizeof kubelet->trouble,
                    "pods cannot be named, since %s cannot be read: %s", options->pod_logs_root,
                    strerror(errno));
}

/* NVIDIA's plugin gives GPU-UUID or MIG-UUID. */
static bool has_uuid(const char *device_id, const struct card_report *report, int *mig_instance)
{
    char uuid[UUID_SIZE];
    uuid_parse(device_id, uuid);
    if (!uuid[0] || strlen(device_id) > strlen("GPU-") + strlen(uuid))
        return false;
    for (size_t i = 0; i < report->mig_instances.count; i++) {
        if (text_has_word(report->mig_instances.items[i].uuids, uuid)) {
            *mig_instance = report->mig_instances.items[i].id;
            return true;
        }
    }
    return strcmp(uuid, report->description.unique_id) == 0;
}

/* Google's gives nvidiaMINOR or nvidiaMINOR/giINSTANCE. */
static bool has_minor(const char *device_id, const struct card_report *report, int *mig_instance)
{
    char name[ID_SIZE];
    snprintf(name, sizeof name, "nvidia%u", report->description.minor);
    if (!text_starts_with(device_id, name))
        return false;
    const char *rest = device_id + strlen(name);
    if (!text_starts_with(rest, "/gi"))
        return !rest[0];
    *mig_instance = (int)MIN(strtoul(rest + strlen("/gi"), NULL, 10), INT_MAX);
    return true;
}

/* AMD's gives the PCI address, and Intel's cardN-REPLICA. */
static bool has_address(const char *device_id, const char *sysfs_root, const char *key)
{
    if (!text_starts_with(device_id, "card"))
        return strcmp(device_id, key) == 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%s/drm/%.*s", sysfs_root, key,
             (int)strcspn(device_id, "-/"), device_id);
    return access(path, F_OK) == 0;
}

bool kubelet_names_card(const char *device_id, const struct sampler_options *options,
                        const struct card_report *report, int *mig_instance)
{
    *mig_instance = NO_MIG_INSTANCE;
    if (options->source != SOURCE_NVML)
        return has_address(device_id, options->sysfs_root, report->key);
    return has_uuid(device_id, report, mig_instance) || has_minor(device_id, report, mig_instance);
}

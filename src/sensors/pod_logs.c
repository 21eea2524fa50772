#include "sensors/pod_logs.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAST_ID_DIGITS = 6
};

/* Splits FIRST_SECOND_REST in place. Kubernetes allows no underscore within a name. */
static bool split_name(char *name, char **second, char **rest)
{
    *second = strchr(name, '_');
    *rest = *second ? strchr(*second + 1, '_') : NULL;
    if (!*rest)
        return false;
    *(*second)++ = '\0';
    *(*rest)++ = '\0';
    return true;
}

/* Each is NAMESPACE_POD_UID. */
const char *pod_logs_name_pod(const glob_t *directories, struct tenant *tenant)
{
    for (size_t i = 0; i < directories->gl_pathc; i++) {
        if (!text_ends_with(directories->gl_pathv[i], tenant->pod_uid))
            continue;
        char name[NAME_MAX + 1];
        char *pod = NULL;
        char *uid = NULL;
        snprintf(name, sizeof name, "%s", basename(directories->gl_pathv[i]));
        if (!split_name(name, &pod, &uid) || strcmp(uid, tenant->pod_uid) != 0)
            continue;
        text_copy(tenant->pod_namespace, sizeof tenant->pod_namespace, name);
        text_copy(tenant->pod, sizeof tenant->pod, pod);
        return directories->gl_pathv[i];
    }
    return NULL;
}

/* A link is POD_NAMESPACE_CONTAINER-ID.log, with the id cut short if the name is too long. */
static bool read_link_name(const char *link, struct tenant *tenant)
{
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)(strlen(link) - strlen(".log")), link);
    char *dash = strrchr(name, '-');
    if (!dash || strlen(dash + 1) < LEAST_ID_DIGITS ||
        !text_starts_with(tenant->container_id, dash + 1))
        return false;
    *dash = '\0';
    char *pod_namespace = NULL;
    char *container = NULL;
    if (!split_name(name, &pod_namespace, &container))
        return false;
    text_copy(tenant->pod, sizeof tenant->pod, name);
    text_copy(tenant->pod_namespace, sizeof tenant->pod_namespace, pod_namespace);
    text_copy(tenant->container_name, sizeof tenant->container_name, container);
    return true;
}

/* The links are in the directory `containers` beside the pods' logs. */
static bool name_by_link(const char *pod_logs_root, struct tenant *tenant)
{
    size_t length = strlen(pod_logs_root);
    while (length && pod_logs_root[length - 1] == '/')
        length--;
    while (length && pod_logs_root[length - 1] != '/')
        length--;
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*scontainers", (int)length, pod_logs_root);
    glob_t links = file_list(directory, "*.log");
    bool found = false;
    for (size_t i = 0; i < links.gl_pathc && !found; i++)
        found = read_link_name(basename(links.gl_pathv[i]), tenant);
    globfree(&links);
    return found;
}

/* A pod's directory has one for each of its containers. */
static void name_sole_container(const char *pod_directory, struct tenant *tenant)
{
    glob_t containers = file_list(pod_directory, "*");
    if (containers.gl_pathc == 1)
        text_copy(tenant->container_name, sizeof tenant->container_name,
                  basename(containers.gl_pathv[0]));
    globfree(&containers);
}

void pod_logs_name_process(const char *pod_logs_root, struct tenant *tenant)
{
    if (!tenant->pod_uid[0] || !pod_logs_root[0] || name_by_link(pod_logs_root, tenant))
        return;
    glob_t directories = file_list(pod_logs_root, "*");
    const char *directory = pod_logs_name_pod(&directories, tenant);
    if (directory)
        name_sole_container(directory, tenant);
    globfree(&directories);
}

#include "sensors/cgroup.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATIC_POD_UID_DIGITS = 32,
    SLUID_DIGITS = 13,
};

static const char decimal_digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdef";

/* The kubelet writes /podUID under cgroupfs, and -podUID.slice with underscores under systemd. The
 * word kubepods is no help, since a reader in another cgroup namespace sees ../ in its place. */
const char *cgroup_find_pod(const char *path, char uid[UUID_SIZE])
{
    const char *rest = NULL;
    for (const char *at = strstr(path, "pod"); at; at = strstr(at + 1, "pod")) {
        const char *start = at + strlen("pod");
        size_t length = strspn(start, "0123456789abcdef-_");
        bool is_uid = length == UUID_SIZE - 1 || length == STATIC_POD_UID_DIGITS;
        if (!is_uid || at == path || !strchr("/-", at[-1]))
            continue;
        memcpy(uid, start, length);
        uid[length] = '\0';
        for (char *mark = strchr(uid, '_'); mark; mark = strchr(mark, '_'))
            *mark = '-';
        rest = start + length;
    }
    return rest;
}

/* Docker, containerd, CRI-O and Podman all put the id in the path, each with its own prefix. Within
 * a pod the first is the pod's container, and any other is one that it has started itself. */
static void find_container(const char *path, bool is_in_pod, struct tenant *tenant)
{
    for (const char *at = path; *at;) {
        size_t length = strspn(at, hex_digits);
        if (length == CONTAINER_ID_DIGITS) {
            text_copy(tenant->container_id, sizeof tenant->container_id, at);
            if (is_in_pod)
                return;
        }
        at += length ? length : 1;
    }
}

static void copy_job_id(const char *text, struct tenant *tenant)
{
    size_t length = strspn(text, decimal_digits);
    if (length)
        text_format(tenant->slurm_job, ID_SIZE, "%.*s", (int)length, text);
}

/* Each step's slurmstepd is in a cgroup beside its tasks', and has "[JOB.STEP]" as its title. */
static void ask_slurmstepd(const char *job_directory, const char *proc_root, struct tenant *tenant)
{
    static const char title[] = "slurmstepd: [";
    glob_t lists = file_list(job_directory, "step_*/slurm/cgroup.procs");
    for (size_t i = 0; i < lists.gl_pathc && !tenant->slurm_job[0]; i++) {
        char text[ID_SIZE];
        char name[ID_SIZE];
        file_read(NULL, lists.gl_pathv[i], text, sizeof text);
        snprintf(name, sizeof name, "%lu/cmdline", strtoul(text, NULL, 10));
        file_read(proc_root, name, text, sizeof text);
        if (text_starts_with(text, title))
            copy_job_id(text + strlen(title), tenant);
    }
    globfree(&lists);
}

/* From 26.05 on, Slurm names a job's cgroup by its SLUID, such as sEKNKTV3WPV500. That also serves
 * as the job's name if its id cannot be found. */
static void find_job_by_sluid(const char *path, const char *sysfs_root, const char *proc_root,
                              struct tenant *tenant)
{
    static const char scope[] = "slurmstepd.scope/";
    const char *found = strstr(path, scope);
    const char *sluid = found ? found + strlen(scope) : "";
    if (sluid[0] != 's' || strspn(sluid + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ") != SLUID_DIGITS)
        return;
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/fs/cgroup%.*s", sysfs_root,
             (int)(sluid - path) + 1 + SLUID_DIGITS, path);
    ask_slurmstepd(directory, proc_root, tenant);
    if (!tenant->slurm_job[0])
        text_copy(tenant->slurm_job, 1 + SLUID_DIGITS + 1, sluid);
}

/* It is /slurm/uid_U/job_J under cgroup v1, and slurmstepd.scope/job_J under v2. */
static void find_job(const char *path, struct tenant *tenant)
{
    const char *slurm = strstr(path, "slurm");
    const char *job = slurm ? strstr(slurm, "/job_") : NULL;
    if (job)
        copy_job_id(job + strlen("/job_"), tenant);
}

/* Cgroup v1 has a line for each controller, and only some of them may place the process. */
void cgroup_read_tenant(char *text, const char *sysfs_root, const char *proc_root,
                        struct tenant *tenant)
{
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *path = strchr(line, '/');
        if (!path)
            continue;
        const char *within_pod = cgroup_find_pod(path, tenant->pod_uid);
        if (within_pod || !tenant->pod_uid[0])
            find_container(within_pod ? within_pod : path, within_pod != NULL, tenant);
        find_job(path, tenant);
        if (!tenant->slurm_job[0])
            find_job_by_sluid(path, sysfs_root, proc_root, tenant);
    }
}

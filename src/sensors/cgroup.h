/* What the names of cgroups say: the pod, the container and the Slurm job. For src/sensors alone.
 */
#pragma once

#include "model/tenant.h"

/* Finds the innermost pod in a path. Returns the text after its UID, or NULL if there is none. */
const char *cgroup_find_pod(const char *path, char uid[UUID_SIZE]);

/* Sets the pod's UID, the container's id and the Slurm job from the text of /proc/PID/cgroup. The
 * two roots serve to find the id of a job whose cgroup does not give it. */
void cgroup_read_tenant(char *text, const char *sysfs_root, const char *proc_root,
                        struct tenant *tenant);

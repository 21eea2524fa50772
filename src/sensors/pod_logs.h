/* The names of pods and their containers, which the kubelet puts in the names of their logs. No log
 * is opened. For src/sensors alone. */
#pragma once

#include "model/tenant.h"

#include <glob.h>

/* Names the tenant's pod from a listing of sensors.pod_logs_root. Returns its directory in that
 * listing, or NULL. */
const char *pod_logs_name_pod(const glob_t *directories, struct tenant *tenant);

/* Names the pod and the container of a process, as far as they can be found. */
void pod_logs_name_process(const char *pod_logs_root, struct tenant *tenant);

/* The /workloads page: every workload and suite, with its parameters' defaults and limits. */
#pragma once

#include "model/workload.h"

/* The caller deletes it. */
cJSON *catalogue_to_json(catalogue_entry *catalogue);

/* A job's results, as people read them. */
#pragma once

#include "model/device.h"
#include "model/workload.h"

struct result_printer {
    catalogue_entry *catalogue;
    const cJSON *devices; /* the list of /devices, for their names */
    bool in_detail;
    char device_id[ID_SIZE]; /* of the last result */
};

void result_print(struct result_printer *printer, const cJSON *result);

/* The figures of a good machine (health.reference_file), in the form of GET /baselines. */
#pragma once

#include "model/inventory.h"
#include "model/params.h"

/* A zeroed struct has none. */
struct reference {
    cJSON *page;
    char trouble[MESSAGE_SIZE]; /* why the file could not be read last time; or "" */
};

/* With an empty path there are no figures. If the file is bad, the earlier ones stay. */
void reference_read(struct reference *reference, const char *path);

/* The median of the figures for this run on this model of device; NaN if there are none. */
double reference_find(const struct reference *reference, const struct params *params,
                      const struct device *device);

/* Adds a problem for a bad file, and for each model that it has no figures to compare with. */
void reference_report(const struct reference *reference, catalogue_entry *catalogue,
                      struct inventory *inventory);

void reference_free(struct reference *reference);

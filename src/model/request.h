/* A validated request for a job. */
#pragma once

#include "model/device.h"
#include "model/params.h"

struct request {
    struct params params; /* names the workload or suite too */
    char selector[NAME_SIZE];
    bool force;
};

/* Reads {"workload", "device", "params", "force"}; each is optional, and so is the object. */
bool request_parse(struct request *request, catalogue_entry *catalogue, const cJSON *object,
                   struct error *error);

/* The same from a body as it was sent, NUL-terminated. An empty one asks for the defaults. */
bool request_parse_text(struct request *request, catalogue_entry *catalogue, const char *text,
                        size_t length, struct error *error);

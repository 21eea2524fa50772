/* A validated request for a job. */
#pragma once

#include "model/device.h"
#include "model/params.h"

enum {
    SELECTOR_SIZE = 4096, /* a list of ids */
};

enum origin {
    ORIGIN_API,
    ORIGIN_COMMAND,
    ORIGIN_SCHEDULE,
    ORIGIN_DIAGNOSIS, /* follows a wrong result, to tell the card from the compiler */
};
extern const char *const origin_names[];

struct request {
    struct params params; /* names the workload or suite too */
    char selector[SELECTOR_SIZE];
    bool force;
    /* Each of these three is 0 to go by the owner's setting. */
    unsigned max_parallel;
    double timeout_s;
    double stall_timeout_s;
    enum origin origin;
};

/* Reads {"workload", "device", "params", "force", "max_parallel", "timeout_seconds",
 * "stall_timeout_seconds"}; each is optional, and so is the object. */
bool request_parse(struct request *request, catalogue_entry *catalogue, const cJSON *object,
                   struct error *error);

/* The check suite on the devices of a selector. */
struct request request_for_check(catalogue_entry *catalogue, const char *selector,
                                 enum origin origin);

/* The same from a body as it was sent, which may have "device" and the three limits. With no device
 * the selector is "". */
bool request_parse_check(struct request *request, catalogue_entry *catalogue, const char *text,
                         size_t length, struct error *error);

/* Reads a request from a body as it was sent, NUL-terminated. An empty one asks for the defaults.
 */
bool request_parse_text(struct request *request, catalogue_entry *catalogue, const char *text,
                        size_t length, struct error *error);

/* For other requests too: parses a body as it was sent. A blank one gives a NULL object. */
bool request_read_body(const char *text, size_t length, cJSON **object, struct error *error);

struct request_key {
    const char *name; /* NULL ends a list */
    int types;        /* cJSON's */
    const char *type_name;
};

/* Puts each member of an object (or NULL) in its key's place, which starts as NULL. Keys may be in
 * any letter case; an unknown or repeated one is an error, and a null member counts as absent. */
bool request_gather(const cJSON *object, const struct request_key *keys, const cJSON **members,
                    struct error *error);

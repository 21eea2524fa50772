/* The machine at a glance: what `status` and `top` both show. */
#pragma once

#include "app/client.h"
#include "base/units.h"

/* The three replies that it is made of. */
struct overview {
    bool is_partial; /* of the devices that were named */
    struct response health;
    struct response sensors;
    struct response devices;
};

/* For the command's devices. Even after a failure, the caller frees the overview. */
bool overview_fetch(struct overview *overview, struct client *client, struct error *error);
void overview_free(struct overview *overview);

/* The verdict, with "sensors" and "problems" added. The caller deletes the tree. */
cJSON *overview_to_json(const struct overview *overview);

/* One line, as in "node7 is faulty; devices: 1 faulty, 7 healthy". The caller frees it. */
char *overview_sum_up(const struct overview *overview);

/* One device. A text is empty where nothing is known. */
struct overview_row {
    const cJSON *diagnosis; /* from /health */
    const cJSON *card;      /* from /sensors; or NULL */
    double index;
    struct shown busy;
    struct shown memory;
    struct shown temperature;
    struct shown power;
    struct shown clock;
    const char *sensors; /* their state, unless they are up */
    char users[128];
};

/* The devices that count for the machine or have a reason, by index. The caller frees the array. */
struct overview_row *overview_rows(const struct overview *overview, size_t *count);

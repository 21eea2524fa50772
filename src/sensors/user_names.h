/* The names of uids. For src/sensors alone. */
#pragma once

#include "model/device.h"

/* A zeroed struct is empty. It lasts as long as its process. */
struct user_names {
    struct user_lookup *first;
    size_t count;
};

/* Writes the name, or the uid in digits if it has none or the answer has yet to come. */
void user_names_find(struct user_names *names, unsigned uid, char out[ID_SIZE]);

/* Things wrong with the machine's set-up, each with what to do about it. */
#pragma once

#include "base/json.h"

struct problem {
    const char *code; /* a string literal */
    const char *hint; /* likewise */
    char message[MESSAGE_SIZE];
};

/* A zeroed struct is an empty list. */
struct problems {
    struct problem *items;
    size_t count;
};

void problems_add(struct problems *problems, const char *code, const char *hint, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));
void problems_add_all(struct problems *problems, const struct problems *others);
bool problems_contain(const struct problems *problems, const struct problem *problem);
void problems_clear(struct problems *problems);
cJSON *problems_to_json(const struct problems *problems);

/* For a child process that cannot be killed, whatever its role. */
extern const char wedged_hint[];

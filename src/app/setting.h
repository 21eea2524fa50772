/* One setting's value: reading it from text, comparing it and copying it. For config.c alone. */
#pragma once

#include "base/json.h"
#include "service/settings.h"

#include <stddef.h>

enum kind {
    KIND_TEXT,
    KIND_DIRECTORY,
    KIND_ADDRESS,
    KIND_COMMAND,
    KIND_ORIGINS,
    KIND_COUNT,
    KIND_COUNT_OR_AUTO, /* auto is 0 */
    KIND_RATIO,
    KIND_SECONDS,
    KIND_INTERVAL, /* with a unit, or off for 0 */
    KIND_AGE,      /* with a unit that cannot be taken for months */
    KIND_FLAG,
};

/* Whose value counts when a command has a running owner. */
enum scope {
    SCOPE_OWNER,
    SCOPE_DAEMON,  /* no command has a use for it */
    SCOPE_COMMAND, /* the command's own, which goes with its request where that is needed */
};

struct setting {
    const char *name;
    enum scope scope;
    enum kind kind;
    size_t offset;
    const char *fallback;
    double min;
    double max;
};

/* A value that is refused leaves the old one in place. */
bool setting_read(struct settings *settings, const struct setting *setting, const char *value,
                  struct error *error);
cJSON *setting_to_json(const struct settings *settings, const struct setting *setting);
bool setting_is_same(const struct settings *a, const struct settings *b,
                     const struct setting *setting);
void setting_copy(struct settings *to, const struct settings *from, const struct setting *setting);
void setting_free(struct settings *settings, const struct setting *setting);

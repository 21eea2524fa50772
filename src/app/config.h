/* Settings from their defaults, the configuration file and the command line. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "service/settings.h"

#include <stddef.h>

void config_defaults(struct settings *settings);
void config_free(struct settings *settings);

/* A setting's name and default, by position. NULL past the last. */
const char *config_describe(size_t index, const char **fallback);

/* The values that a command and its owner have to share, by name. The caller deletes the tree. */
cJSON *config_shared_to_json(const struct settings *settings);

bool config_is_default(const struct settings *settings, const char *name);

/* Takes over the values that a running daemon can change. Lists the names of those that did, and of
 * those that differ but are left until a restart. */
void config_adopt(struct settings *settings, const struct settings *fresh, struct buffer *changed,
                  struct buffer *left);

/* Sets SECTION.KEY, in any letter case. */
bool config_set(struct settings *settings, const char *name, const char *value,
                struct error *error);

/* Reads an INI file. The error names the line. */
bool config_read(struct settings *settings, const char *path, struct error *error);

/* state_dir.c. A stem is a path to which a history's files add their suffixes. */

/* The one in the directory that is given (or NULL), or else in the system's. The caller frees it.
 */
char *config_first_stem(const struct settings *settings, const char *given);

/* A connection to the owner that a command would join, or -1. It makes no directory. */
int config_find_owner(const struct settings *settings, const char *given);

/* Where this user's own compile caches go, or "". The caller frees it. */
char *config_users_cache(void);

/* Settles on the state directory, and the files in it: the one given (or NULL), the system's, or
 * the user's. */
bool config_choose_state_dir(struct settings *settings, const char *given, struct error *error);

/* Makes this process the history's owner. False while another is. If there is no directory, or it
 * cannot be locked, *lock is -1 and the settings then say that nothing is stored. */
bool config_take_state_dir(struct settings *settings, int *lock);

/* Where the history and the compile caches go. */
#include "app/config.h"

#include "app/ownership.h"
#include "base/buffer.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its real path, which the caller frees; NULL if it cannot be made or written. */
static char *open_directory(const char *path)
{
    return path[0] && file_make_directory(path) ? realpath(path, NULL) : NULL;
}

/* It may not exist yet. The caller frees it. */
static char *name_users_directory(void)
{
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    const struct passwd *user = home ? NULL : getpwuid(geteuid()); /* a prolog has no HOME */
    home = user ? user->pw_dir : home;
    struct buffer path = {0};
    if (xdg && xdg[0] == '/')
        buffer_printf(&path, "%s/clvitals", xdg);
    else if (home && home[0] == '/')
        buffer_printf(&path, "%s/.local/state/clvitals", home);
    return buffer_take(&path);
}

static char *open_users_directory(void)
{
    char *path = name_users_directory();
    char *directory = open_directory(path);
    free(path);
    return directory;
}

char *config_users_cache(void)
{
    char *directory = open_users_directory();
    char *cache = directory ? text_join(directory, "/cache") : mem_strdup("");
    free(directory);
    return cache;
}

/* Drivers run code from their caches. So root must not use one that the daemon's user can write,
 * nor leave files there that the daemon cannot replace. */
static char *choose_cache(const char *state_dir)
{
    struct stat status;
    bool own = stat(state_dir, &status) == 0 && (geteuid() != 0 || status.st_uid == 0);
    return own ? text_join(state_dir, "/cache") : config_users_cache();
}

/* On a cluster, one home directory serves many machines whose cards have the same ids. */
static char *make_users_stem(const char *directory)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct buffer stem = {0};
    buffer_printf(&stem, "%s/history-%.*s", directory, (int)strcspn(host, "./"), host);
    return buffer_take(&stem);
}

char *config_first_stem(const struct settings *settings, const char *given)
{
    return text_join(given ? given : settings->system_dir, "/history");
}

int config_find_owner(const struct settings *settings, const char *given)
{
    char *stem = config_first_stem(settings, given);
    int connection = ownership_connect(stem);
    free(stem);
    if (connection >= 0 || given || access(settings->system_dir, W_OK) == 0)
        return connection;
    char *directory = name_users_directory();
    stem = make_users_stem(directory);
    connection = ownership_connect(stem);
    free(stem);
    free(directory);
    return connection;
}

static bool is_system_dir(const struct settings *settings, const char *directory)
{
    char *system = realpath(settings->system_dir, NULL);
    bool is_same = system && strcmp(system, directory) == 0;
    free(system);
    return is_same;
}

static void use_users_directory(struct settings *settings)
{
    char *directory = open_users_directory();
    char *system =
        settings->owner_kind == OWNER_DAEMON ? NULL : realpath(settings->system_dir, NULL);
    settings->state_dir = directory ? directory : mem_strdup("");
    settings->state_stem = directory ? make_users_stem(directory) : mem_strdup("");
    settings->system_stem = system ? config_first_stem(settings, system) : mem_strdup("");
    free(system);
}

bool config_choose_state_dir(struct settings *settings, const char *given, struct error *error)
{
    char *directory = open_directory(given ? given : settings->system_dir);
    if (given && !directory)
        return FAIL(error, "bad_state_dir", "--state-dir: cannot write %s: %s", given,
                    strerror(errno));
    if (directory) {
        settings->state_dir = directory;
        settings->state_stem = config_first_stem(settings, directory);
        settings->system_stem = mem_strdup("");
        settings->names_state_dir = !is_system_dir(settings, directory);
    } else {
        use_users_directory(settings);
    }
    settings->cache_dir = choose_cache(settings->state_dir);
    return true;
}

bool config_take_state_dir(struct settings *settings, int *lock)
{
    *lock = -1;
    if (!settings->state_stem[0])
        return true;
    enum ownership ownership = ownership_take(settings->state_stem, lock);
    if (ownership == OWNERSHIP_IMPOSSIBLE) {
        log_line("cannot lock %s.lock: %s", settings->state_stem, strerror(errno));
        /* What it holds against the cards still counts. */
        if (!settings->system_stem[0]) {
            free(settings->system_stem);
            settings->system_stem = mem_strdup(settings->state_stem);
        }
        settings->state_dir[0] = '\0';
        settings->state_stem[0] = '\0';
    }
    return ownership != OWNERSHIP_OTHERS;
}

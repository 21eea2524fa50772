/* Where the history and the compile caches go. */
#include "app/config.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/mem.h"
#include "service/store_sync.h"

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

static char *open_users_directory(void)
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
    char *directory = open_directory(buffer_text(&path));
    buffer_free(&path);
    return directory;
}

/* Drivers run code from their caches. So root must not use one that the daemon's user can write,
 * nor leave files there that the daemon cannot replace. */
static char *choose_cache(const char *state_dir)
{
    struct stat status;
    bool own = stat(state_dir, &status) == 0 && (geteuid() != 0 || status.st_uid == 0);
    char *parent = own ? mem_strdup(state_dir) : open_users_directory();
    struct buffer path = {0};
    if (parent)
        buffer_printf(&path, "%s/cache", parent);
    free(parent);
    return buffer_take(&path);
}

/* On a cluster, one home directory serves many machines whose cards have the same ids. */
static char *name_users_history(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct buffer name = {0};
    buffer_printf(&name, "history-%.*s.db", (int)strcspn(host, "./"), host);
    return buffer_take(&name);
}

bool config_choose_state_dir(struct settings *settings, const char *given, struct error *error)
{
    char *directory = open_directory(given ? given : settings->system_dir);
    if (given && !directory)
        return FAIL(error, "bad_state_dir", "--state-dir: cannot write %s: %s", given,
                    strerror(errno));
    settings->history_name = directory ? mem_strdup(history_file_name) : name_users_history();
    char *system = directory || settings->is_daemon ? NULL : realpath(settings->system_dir, NULL);
    settings->daemon_state_dir = system ? system : mem_strdup("");
    directory = directory ? directory : open_users_directory();
    settings->state_dir = directory ? directory : mem_strdup("");
    settings->cache_dir = choose_cache(settings->state_dir);
    return true;
}

/* A lookup may go to a directory server, and take minutes when that is down. Readings would expire
 * meanwhile and sound cards be called down, so each lookup has a thread of its own. */
#include "sensors/user_names.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

#include <pthread.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

enum {
    MAX_USERS = 4096,
    FIRST_WAIT_MS = 20,
    RETRY_MS = 300000, /* for a uid that had no name */
};

struct user_lookup {
    unsigned uid;
    char name[ID_SIZE]; /* the thread's, while it runs */
    bool is_running;
    pthread_t thread;
    int64_t retry_ms;
    struct user_lookup *next;
};

static void *look_up(void *context)
{
    struct user_lookup *lookup = context;
    struct passwd entry;
    struct passwd *found = NULL;
    char room[16384];
    getpwuid_r(lookup->uid, &entry, room, sizeof room, &found);
    if (found)
        text_copy(lookup->name, sizeof lookup->name, found->pw_name);
    return NULL;
}

static bool is_any_running(struct user_names *names)
{
    for (struct user_lookup *lookup = names->first; lookup; lookup = lookup->next) {
        if (lookup->is_running && pthread_tryjoin_np(lookup->thread, NULL) != 0)
            return true;
        lookup->is_running = false;
    }
    return false;
}

static void start(struct user_lookup *lookup)
{
    lookup->retry_ms = clock_now_ms() + RETRY_MS;
    if (pthread_create(&lookup->thread, NULL, look_up, lookup) != 0)
        return;
    int64_t until_ms = clock_wall_ms() + FIRST_WAIT_MS;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};
    lookup->is_running = pthread_timedjoin_np(lookup->thread, NULL, &until) != 0;
}

/* NULL if there is no room for another. */
static struct user_lookup *find_or_add(struct user_names *names, unsigned uid)
{
    for (struct user_lookup *lookup = names->first; lookup; lookup = lookup->next)
        if (lookup->uid == uid)
            return lookup;
    if (names->count == MAX_USERS)
        return NULL;
    struct user_lookup *lookup = mem_alloc(sizeof *lookup);
    *lookup = (struct user_lookup){.uid = uid, .next = names->first};
    names->first = lookup;
    names->count++;
    return lookup;
}

void user_names_find(struct user_names *names, unsigned uid, char out[ID_SIZE])
{
    struct user_lookup *lookup = find_or_add(names, uid);
    if (lookup && !is_any_running(names) && !lookup->name[0] && clock_now_ms() >= lookup->retry_ms)
        start(lookup);
    if (lookup && !lookup->is_running && lookup->name[0])
        memcpy(out, lookup->name, ID_SIZE);
    else
        text_format(out, ID_SIZE, "%u", uid);
}

#include "script.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_TREES = 16
};

const cJSON *script(void)
{
    static char path[PATH_MAX];
    static cJSON *tree;
    static cJSON *older[KEPT_TREES];
    static unsigned changes;
    static struct stat loaded;
    Dl_info library;
    if (!path[0] && dladdr(path, &library))
        snprintf(path, sizeof path, "%s.json", library.dli_fname);
    struct stat now;
    if (stat(path, &now) != 0 ||
        (now.st_ino == loaded.st_ino && !memcmp(&now.st_mtim, &loaded.st_mtim, sizeof now.st_mtim)))
        return tree;
    loaded = now;
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', file) > 0) {
        cJSON_Delete(older[changes % KEPT_TREES]);
        older[changes++ % KEPT_TREES] = tree;
        tree = cJSON_Parse(text);
    }
    free(text);
    fclose(file);
    return tree;
}

const cJSON *script_item(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

bool script_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(script_item(object, key));
}

double script_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *item = script_item(object, key);
    return cJSON_IsNumber(item) ? item->valuedouble : fallback;
}

const char *script_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(script_item(object, key));
    return text ? text : "";
}

int script_fault(const cJSON *object, const char *call)
{
    if (strcmp(script_text(object, "abort"), call) == 0)
        abort();
    while (strcmp(script_text(object, "hang"), call) == 0)
        pause();
    const char *gate = script_text(script_item(object, "gate"), call);
    if (truncate(gate, 1) == 0)
        while (access(gate, F_OK) == 0)
            usleep(1000);
    double delay_s = script_number(script_item(object, "delay"), call, 0);
    if (delay_s > 0)
        usleep((useconds_t)(delay_s * 1e6));
    return (int)script_number(script_item(object, "errors"), call, 0);
}

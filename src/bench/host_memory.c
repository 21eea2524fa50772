#include "bench/host_memory.h"

#include "base/file.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The least room in our control group and those above it. `marker` starts its line in the list. */
static double group_room(const char *groups, const char *marker, const char *root,
                         const char *limit_file, const char *usage_file)
{
    const char *own = strstr(groups, marker);
    if (!own)
        return INFINITY;
    own += strlen(marker);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s/", root, (int)strcspn(own, "\n"), own);
    double room = INFINITY;
    for (char *slash = NULL; (slash = strrchr(path + strlen(root), '/'));) {
        *slash = '\0';
        double limit = 0;
        double usage = 0;
        if (file_read_number(path, limit_file, &limit) &&
            file_read_number(path, usage_file, &usage))
            room = fmin(room, fmax(limit - usage, limit / 8)); /* usage counts the page cache */
    }
    return room;
}

uint64_t host_memory_spare_bytes(void)
{
    char text[4096];
    file_read("/proc", "meminfo", text, sizeof text);
    const char *line = strstr(text, "MemAvailable:");
    double bytes = line ? strtod(strchr(line, ':') + 1, NULL) * 1024 : 1 << 28;
    file_read("/proc", "self/cgroup", text, sizeof text);
    bytes = fmin(bytes, group_room(text, "0::", "/sys/fs/cgroup", "memory.max", "memory.current"));
    bytes = fmin(bytes, group_room(text, ":memory:", "/sys/fs/cgroup/memory",
                                   "memory.limit_in_bytes", "memory.usage_in_bytes"));
    return (uint64_t)(bytes * 0.75);
}

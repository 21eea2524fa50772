#include "engine/core_times.h"

#include "base/file.h"

#include <stdlib.h>

/* A driver's own threads wait a little for each other on an idle machine too. */
static const double starving_ratio = 0.3;

struct core_times core_times_read(void)
{
    struct core_times times = {0};
    glob_t threads = file_list("/proc/self/task", "*/schedstat");
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char text[96];
        char *rest = text;
        file_read(NULL, threads.gl_pathv[i], text, sizeof text);
        times.running_ns += strtod(rest, &rest);
        times.waiting_ns += strtod(rest, &rest);
    }
    globfree(&threads);
    return times;
}

bool core_times_show_starving(struct core_times before, struct core_times after)
{
    return after.waiting_ns - before.waiting_ns >
           starving_ratio * (after.running_ns - before.running_ns);
}

#include "pace.h"

#include "script.h"

#include <dlfcn.h>
#include <unistd.h>

enum {
    MAX_LAUNCHES = 64
};

static int device;
static double owed_s;
static bool has_recovered;
static struct launch {
    const void *kernel;
    unsigned first_group;
    size_t items;
} launches[MAX_LAUNCHES];
static size_t launch_count;

void pace_choose_device(int index)
{
    device = index;
    pace_spend("byte", 0);
}

void pace_spend(const char *name, size_t count)
{
    const cJSON *pace = script_item(script(), "pace");
    if (!pace)
        return;
    const cJSON *slowness = cJSON_GetArrayItem(script_item(script(), "slowness"), device);
    double seconds = (double)count * script_number(pace, name, script_number(pace, "*", 0)) *
                     (slowness && !has_recovered ? slowness->valuedouble : 1);
    ((void (*)(double))dlsym(RTLD_DEFAULT, "fake_clock_advance"))(seconds);
    owed_s += seconds;
}

void pace_end_run(void)
{
    has_recovered = script_flag(script(), "recovers");
}

void pace_finish(void)
{
    if (owed_s < 1e-3)
        return;
    usleep((useconds_t)(owed_s * 1e6));
    owed_s = 0;
}

bool pace_repeats(const void *kernel, unsigned first_group, size_t items)
{
    for (size_t i = 0; i < launch_count; i++)
        if (launches[i].kernel == kernel && launches[i].first_group == first_group &&
            launches[i].items == items)
            return true;
    if (script_item(script(), "pace") && launch_count < MAX_LAUNCHES)
        launches[launch_count++] = (struct launch){kernel, first_group, items};
    return false;
}

void pace_forget(void)
{
    launch_count = 0;
}

#include "base/clock.h"

#include <stdio.h>
#include <time.h>

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t clock_now_ms(void)
{
    return read_ns(CLOCK_MONOTONIC) / 1000000;
}

double clock_now_s(void)
{
    return (double)read_ns(CLOCK_MONOTONIC) * 1e-9;
}

int64_t clock_wall_ms(void)
{
    return read_ns(CLOCK_REALTIME) / 1000000;
}

void clock_format(int64_t wall_ms, char out[RFC3339_SIZE])
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    size_t length = strftime(out, RFC3339_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out + length, RFC3339_SIZE - length, ".%03dZ", (int)(wall_ms % 1000));
}

#include "base/clock.h"

#include "base/mem.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* `text` is in upper case. */
static bool parse_date(const char *text, double *seconds)
{
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M", "%Y-%m-%d"};
    struct tm parts;
    char *rest = NULL;
    for (size_t i = 0; !rest && i < COUNT_OF(forms); i++) {
        parts = (struct tm){.tm_isdst = -1};
        rest = strptime(text, forms[i], &parts);
    }
    if (!rest)
        return false;
    double fraction = *rest == '.' ? strtod(rest, &rest) : 0;
    struct tm zone = {0};
    const char *end = *rest ? strptime(rest, "%z", &zone) : rest;
    int day = parts.tm_mday;
    *seconds = (double)(*rest ? timegm(&parts) - zone.tm_gmtoff : mktime(&parts)) + fraction;
    return end && !*end && parts.tm_mday == day; /* the library turns 30 February into March */
}

bool clock_parse(const char *text, int64_t now_wall_ms, int64_t *wall_ms)
{
    char upper[64];
    text_copy(upper, sizeof upper, text);
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    double seconds = 0;
    if (!text_to_number(upper, &seconds) && !parse_date(upper, &seconds)) {
        if (!text_to_seconds(upper, &seconds))
            return false;
        seconds = fmax((double)now_wall_ms / 1000 - seconds, 0);
    }
    if (seconds < 0 || seconds >= 1e12)
        return false;
    *wall_ms = llround(seconds * 1000);
    return true;
}

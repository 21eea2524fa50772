#include "base/units.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <time.h>

struct shown show_number(double value, const char *unit)
{
    struct shown shown = {"unknown"};
    if (!isnan(value))
        text_format(shown.text, sizeof shown.text, "%.15g %s", value, unit);
    return shown;
}

struct shown show_quantity(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    if (!(value > 0))
        return show_number(value, unit);
    int step = (int)fmin(fmax(floor(log10(value) / 3), -3), unit[0] == 's' ? 0 : 5);
    double scaled = value / pow(1000, step);
    struct shown shown;
    text_format(shown.text, sizeof shown.text, "%.*f %s%s",
                scaled < 10    ? 3
                : scaled < 100 ? 2
                               : 1,
                scaled, prefixes[step + 3], unit);
    return shown;
}

struct shown show_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int step = bytes >= 1 ? (int)fmin(log2(bytes) / 10, 4) : 0;
    return show_number(round(bytes / pow(1024, step) * 10) / 10, units[step]);
}

struct shown show_duration(double seconds)
{
    static const struct {
        char letter;
        double seconds;
    } units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    if (isnan(seconds))
        return show_number(seconds, "");
    seconds = round(fmax(seconds, 0));
    size_t first = 0;
    while (first + 1 < COUNT_OF(units) && seconds < units[first].seconds)
        first++;
    double whole = floor(seconds / units[first].seconds);
    double rest = fmod(seconds, units[first].seconds);
    struct shown shown;
    if (first + 1 < COUNT_OF(units) && rest >= units[first + 1].seconds)
        text_format(shown.text, sizeof shown.text, "%.0f%c %.0f%c", whole, units[first].letter,
                    floor(rest / units[first + 1].seconds), units[first + 1].letter);
    else
        text_format(shown.text, sizeof shown.text, "%.0f%c", whole, units[first].letter);
    return shown;
}

struct shown show_time(const char *rfc3339)
{
    struct shown shown = {"unknown"};
    int64_t wall_ms = 0;
    struct tm parts;
    if (clock_parse(rfc3339, 0, &wall_ms) && localtime_r(&(time_t){wall_ms / 1000}, &parts))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M:%S", &parts);
    return shown;
}

struct shown show_age(const char *rfc3339)
{
    int64_t wall_ms = 0;
    bool is_known = clock_parse(rfc3339, 0, &wall_ms);
    return show_duration(is_known ? (double)(clock_wall_ms() - wall_ms) / 1000 : NAN);
}

struct shown show_whole(double value, const char *unit)
{
    struct shown shown = {""};
    if (!isnan(value))
        text_format(shown.text, sizeof shown.text, "%.0f%s", value, unit);
    return shown;
}

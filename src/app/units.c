#include "app/units.h"

#include "base/text.h"

#include <math.h>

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

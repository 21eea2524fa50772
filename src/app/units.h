/* Numbers as people read them. */
#pragma once

struct shown {
    char text[40];
};

/* With a decimal prefix, as in 65.3 TFLOP/s or 12.0 us. NaN is "unknown". */
struct shown show_quantity(double value, const char *unit);

/* With a binary prefix, as in 79.2 GiB. */
struct shown show_bytes(double bytes);

/* As it is, with the unit (or "") after it. */
struct shown show_number(double value, const char *unit);

/* Numbers as people read them. */
#pragma once

struct shown {
    char text[40];
};

/* With a decimal prefix, as in 65.3 TFLOP/s or 12.0 us. NaN is "unknown". */
struct shown show_quantity(double value, const char *unit);

/* With a binary prefix, as in 79.2 GiB. */
struct shown show_bytes(double bytes);

/* Rounded, with the unit right after it, as in 41C. NaN is empty, as a table's cell takes it. */
struct shown show_whole(double value, const char *unit);

/* In its two largest units, as in 45s, 12m 5s or 3d 4h. */
struct shown show_duration(double seconds);

/* A time of the API's as local time, as in 2027-01-02 09:45:23. */
struct shown show_time(const char *rfc3339);

/* How long ago that was, as show_duration() has it. */
struct shown show_age(const char *rfc3339);

/* As it is, with the unit (or "") after it. */
struct shown show_number(double value, const char *unit);

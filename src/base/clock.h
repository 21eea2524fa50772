/* The two clocks: one for spans and deadlines, one for the times that people read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RFC3339_SIZE = 32
};

/* Monotonic, from an arbitrary start. */
int64_t clock_now_ms(void);
double clock_now_s(void);

/* Since 1970. */
int64_t clock_wall_ms(void);

/* Writes a time such as 2027-01-02T09:45:23.120Z. */
void clock_format(int64_t wall_ms, char out[RFC3339_SIZE]);

/* Reads seconds since 1970; a duration before now, such as 2h; or a date with an optional time and
 * zone, as in 2027-01-02, 2027-01-02 09:45 or 2027-01-02T09:45:23.120+01:00. With no zone it is
 * local time. */
bool clock_parse(const char *text, int64_t now_wall_ms, int64_t *wall_ms);

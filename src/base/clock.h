/* The two clocks: one for spans and deadlines, one for the times that people read. */
#pragma once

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

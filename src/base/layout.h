/* Text for a terminal: wrapped paragraphs and tables. Widths are in columns, so wide characters
 * line up. All text passes through text_clean(), so none of it can steer the terminal. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Of standard output's terminal; 80 if it has none. */
int layout_width(void);

int layout_measure(const char *text);

/* How many of a text's bytes fit in that width. */
size_t layout_fit(const char *text, int width);

/* Adds text in lines of at most `width`, each with its line end. The first starts with the lead,
 * which is added as it is, and the others are indented as far. A `command in backquotes` is never
 * broken, so that it can be copied. */
void layout_wrap(struct buffer *out, const char *lead, const char *text, int width);

/* The same to standard output. */
void layout_print(const char *lead, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct column {
    const char *title;
    bool is_number;  /* so it is aligned to the right */
    int least_width; /* to which it may be cut for the table to fit; 0 if it is never cut */
};

/* Start with {.columns = ...}; the columns end with one that has no title. */
struct table {
    const struct column *columns;
    char **cells;
    size_t count;
};

/* Adds the next cell, row by row. An empty one shows as "-", and a column of them is left out. */
void table_add(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a line for the titles and one for each row, and empties the table. */
void table_write(struct table *table, struct buffer *out, int width);

/* The same to standard output. Nothing is cut unless that is a terminal, or `always_fits`. */
void table_print(struct table *table, bool always_fits);

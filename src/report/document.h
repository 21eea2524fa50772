/* A document that is written once, and comes out as plain text or as one HTML file. Whatever is
 * put into it stays text. */
#pragma once

#include "base/layout.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON, /* no document is needed for this one */
    FORMAT_HTML,
};
extern const char *const format_names[];

struct document {
    bool is_html;
    int width;     /* of plain text's paragraphs */
    bool in_pairs; /* the last thing written was a pair */
    struct buffer text;
};

/* Plain text may do without a title. */
struct document document_begin(enum format format, const char *title, int width);
/* The whole text, which the caller frees. */
char *document_end(struct document *document);

/* Level 1 is the highest below the title. */
void document_heading(struct document *document, int level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void document_paragraph(struct document *document, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A line with a name and its value, unless the value is empty. */
void document_pair(struct document *document, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a command that is to be copied. */
void document_command(struct document *document, const char *name, const char *command);

/* Empties the table. One with no rows is left out. */
void document_table(struct document *document, struct table *table);

/* Values over time, in order. NaN makes a gap. */
struct chart {
    const char *title;
    const double *times_s;
    const double *values;
    size_t count;
    double mark_s; /* a time to point out; or NaN */
};
/* Plain text leaves it out. */
void document_chart(struct document *document, const struct chart *chart);

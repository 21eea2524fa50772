#include "base/layout.h"

#include "base/mem.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_WIDTH = 80,
    GAP = 2, /* between columns */
    LONGEST_TEXT = 4096,
};

int layout_width(void)
{
    struct winsize size = {0};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

/* How many of a text's first `length` bytes fit in `room`; *width is what those take. */
static size_t fit(const char *text, size_t length, int room, int *width)
{
    size_t at = 0;
    for (*width = 0; at < length;) {
        wchar_t character = 0;
        int size = mbtowc(&character, text + at, length - at);
        int columns = abs(wcwidth(character)); /* one for a character that the library lacks */
        if (size <= 0 || columns > room - *width)
            break;
        *width += columns;
        at += (size_t)size;
    }
    return at;
}

int layout_measure(const char *text)
{
    int width = 0;
    fit(text, strlen(text), INT_MAX, &width);
    return width;
}

size_t layout_fit(const char *text, int width)
{
    return fit(text, strlen(text), width, &(int){0});
}

static size_t word_length(const char *text)
{
    const char *quote_end = text[0] == '`' ? strchr(text + 1, '`') : NULL;
    size_t quoted = quote_end ? (size_t)(quote_end - text) : 0;
    return quoted + strcspn(text + quoted, " ");
}

void layout_wrap(struct buffer *out, const char *lead, const char *text, int width)
{
    char *clean = text_clean(text, strlen(text));
    int indent = layout_measure(lead);
    int used = indent;
    buffer_add(out, lead);
    for (const char *word = clean; *word; word += strspn(word, " ")) {
        size_t length = word_length(word);
        int word_width = 0;
        fit(word, length, INT_MAX, &word_width);
        if (word != clean && used + 1 + word_width > width) {
            buffer_printf(out, "\n%*s", indent, "");
            used = indent;
        } else if (word != clean) {
            buffer_add(out, " ");
            used++;
        }
        buffer_append(out, word, length);
        used += word_width;
        word += length;
    }
    buffer_add(out, "\n");
    free(clean);
}

static void print_and_free(struct buffer *text)
{
    fputs(buffer_text(text), stdout);
    buffer_free(text);
}

void layout_print(const char *lead, const char *format, ...)
{
    char text[LONGEST_TEXT];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    struct buffer lines = {0};
    layout_wrap(&lines, lead, text, layout_width());
    print_and_free(&lines);
}

void table_add(struct table *table, const char *format, ...)
{
    char text[LONGEST_TEXT];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    if ((table->count & (table->count - 1)) == 0) /* it is full at each power of two */
        table->cells = mem_resize(table->cells, MAX(2 * table->count, 1), sizeof *table->cells);
    table->cells[table->count++] = mem_strdup(text);
}

/* Takes from the widest of the columns that may be cut. A column of empty cells has width 0. */
static void choose_widths(const struct table *table, size_t count, int room, int *widths)
{
    for (size_t i = 0; i < table->count; i++)
        widths[i % count] = MAX(widths[i % count], layout_measure(table->cells[i]));
    int total = -GAP;
    for (size_t i = 0; i < count; i++) {
        if (widths[i])
            widths[i] = MAX(widths[i], layout_measure(table->columns[i].title));
        total += widths[i] ? widths[i] + GAP : 0;
    }
    for (; total > room; total--) {
        int *widest = NULL;
        for (size_t i = 0; i < count; i++)
            if (table->columns[i].least_width && widths[i] > table->columns[i].least_width &&
                (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

static void write_cell(struct buffer *out, const char *text, int width, bool is_number)
{
    bool is_cut = layout_measure(text) > width;
    int used = 0;
    size_t length = fit(text, strlen(text), width - is_cut, &used);
    int padding = width - is_cut - used;
    buffer_printf(out, "%*s%.*s%s%*s", is_number ? padding : 0, "", (int)length, text,
                  is_cut ? "~" : "", (is_number ? 0 : padding) + GAP, "");
}

/* NULL cells stand for the titles. */
static void write_row(struct buffer *out, const struct column *columns, const int *widths,
                      char *const *cells)
{
    for (size_t i = 0; columns[i].title; i++) {
        const char *text = cells ? cells[i] : columns[i].title;
        if (widths[i])
            write_cell(out, cells && !text[0] ? "-" : text, widths[i], columns[i].is_number);
    }
    while (out->length && out->data[out->length - 1] == ' ')
        out->length--;
    buffer_add(out, "\n");
}

void table_write(struct table *table, struct buffer *out, int width)
{
    size_t count = 1;
    while (table->columns[count].title)
        count++;
    int *widths = mem_alloc(count * sizeof *widths);
    choose_widths(table, count, width, widths);
    if (table->count)
        write_row(out, table->columns, widths, NULL);
    for (size_t first = 0; first + count <= table->count; first += count)
        write_row(out, table->columns, widths, table->cells + first);
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
    *table = (struct table){.columns = table->columns};
}

void table_print(struct table *table, bool always_fits)
{
    struct buffer lines = {0};
    table_write(table, &lines, always_fits || isatty(STDOUT_FILENO) ? layout_width() : INT_MAX);
    print_and_free(&lines);
}

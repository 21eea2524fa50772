#include "report/document.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_PIECE = 8192,
    NAME_WIDTH = 14, /* of a pair */
    CHART_WIDTH = 600,
    CHART_HEIGHT = 80,
    CHART_MARGIN = 4,
};

const char *const format_names[] = {"text", "json", "html", NULL};

static const char html_head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\"\n"
    "  content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
    "body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h2 { margin-top: 2.5rem; border-bottom: 2px solid }\n"
    "p, td { overflow-wrap: break-word }\n"
    "dl { display: grid; grid-template-columns: 9rem 1fr; margin: .15rem 0 }\n"
    "dt { opacity: .7 } dd { margin: 0; overflow-wrap: anywhere }\n"
    "div { overflow-x: auto }\n"
    "table { border-collapse: collapse; margin: .5rem 0; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top;\n"
    "  border-bottom: 1px solid #8884 }\n"
    "td:first-child { white-space: nowrap }\n"
    "figure { margin: .5rem 0; max-width: 40rem; break-inside: avoid }\n"
    "svg { background: #8881 } path { fill: none; stroke: #2a7de1; stroke-width: 1.5;\n"
    "  stroke-linecap: round } line { stroke: #d33 }\n"
    "</style>\n";

static void add_escaped(struct buffer *html, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(html, "&#%d;", *text);
        else
            buffer_append(html, text, 1);
    }
}

static void add_element(struct buffer *html, const char *tag, const char *text)
{
    buffer_printf(html, "<%s>", tag);
    add_escaped(html, text);
    buffer_printf(html, "</%s>\n", tag);
}

static void start_block(struct document *document)
{
    if (!document->is_html && document->text.length)
        buffer_add(&document->text, "\n");
    document->in_pairs = false;
}

struct document document_begin(enum format format, const char *title, int width)
{
    struct document document = {.is_html = format == FORMAT_HTML, .width = width};
    char line[LONGEST_PIECE];
    text_copy(line, sizeof line, title);
    if (document.is_html) {
        buffer_add(&document.text, html_head);
        add_element(&document.text, "title", line);
        add_element(&document.text, "h1", line);
    } else if (line[0]) {
        buffer_printf(&document.text, "%s\n", line);
    }
    return document;
}

char *document_end(struct document *document)
{
    buffer_add(&document->text, document->is_html ? "</html>\n" : "");
    return buffer_take(&document->text);
}

#define FORMAT_PIECE(piece, format)                                                                \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        text_vformat(piece, sizeof(piece), format, args);                                          \
        va_end(args);                                                                              \
    } while (0)

void document_heading(struct document *document, int level, const char *format, ...)
{
    char line[LONGEST_PIECE];
    FORMAT_PIECE(line, format);
    start_block(document);
    if (document->is_html) {
        add_element(&document->text, level == 1 ? "h2" : "h3", line);
        return;
    }
    buffer_printf(&document->text, "%s\n", line);
    for (int left = layout_measure(line); left > 0; left--)
        buffer_add(&document->text, level == 1 ? "=" : "-");
    buffer_add(&document->text, "\n");
}

void document_paragraph(struct document *document, const char *format, ...)
{
    char line[LONGEST_PIECE];
    FORMAT_PIECE(line, format);
    start_block(document);
    if (document->is_html)
        add_element(&document->text, "p", line);
    else
        layout_wrap(&document->text, "", line, document->width);
}

void document_pair(struct document *document, const char *name, const char *format, ...)
{
    char value[LONGEST_PIECE];
    FORMAT_PIECE(value, format);
    if (!value[0])
        return;
    if (!document->in_pairs)
        start_block(document);
    document->in_pairs = true;
    if (document->is_html) {
        buffer_add(&document->text, "<dl>");
        add_element(&document->text, "dt", name);
        add_element(&document->text, "dd", value);
        buffer_add(&document->text, "</dl>\n");
        return;
    }
    struct buffer lead = {0};
    buffer_printf(&lead, "%-*s ", NAME_WIDTH, name);
    layout_wrap(&document->text, lead.data, value, document->width);
    buffer_free(&lead);
}

void document_command(struct document *document, const char *name, const char *command)
{
    /* Backquotes keep plain text from breaking the line. */
    if (command[0])
        document_pair(document, name, document->is_html ? "%s" : "`%s`", command);
}

static void add_html_table(struct buffer *html, const struct table *table)
{
    size_t count = 0;
    buffer_add(html, "<div><table>\n<tr>");
    while (table->columns[count].title)
        add_element(html, "th", table->columns[count++].title);
    for (size_t i = 0; count && i < table->count; i++) {
        buffer_add(html, i % count ? "" : "<tr>");
        add_element(html, "td", table->cells[i]);
    }
    buffer_add(html, "</table></div>\n");
}

void document_table(struct document *document, struct table *table)
{
    if (!table->count)
        return;
    start_block(document);
    if (document->is_html)
        add_html_table(&document->text, table);
    struct buffer lines = {0};
    table_write(table, &lines, INT_MAX);
    buffer_add(&document->text, document->is_html ? "" : lines.data);
    buffer_free(&lines);
}

/* Where a value between two others falls on a line of this length. */
static double place(double value, double least, double greatest, int length)
{
    double share = greatest > least ? (value - least) / (greatest - least) : 0.5;
    return CHART_MARGIN + share * (length - 2 * CHART_MARGIN);
}

void document_chart(struct document *document, const struct chart *chart)
{
    double least = NAN;
    double greatest = NAN;
    for (size_t i = 0; i < chart->count; i++) {
        least = fmin(least, chart->values[i]);
        greatest = fmax(greatest, chart->values[i]);
    }
    if (!document->is_html || isnan(least))
        return;
    double first_s = fmin(chart->times_s[0], chart->mark_s);
    double last_s = fmax(chart->times_s[chart->count - 1], chart->mark_s);
    struct buffer *html = &document->text;
    buffer_add(html, "<figure><figcaption>");
    add_escaped(html, chart->title);
    buffer_printf(html, ": least %.0f, greatest %.0f</figcaption>\n", least, greatest);
    buffer_printf(html, "<svg viewBox=\"0 0 %d %d\"><path d=\"", CHART_WIDTH, CHART_HEIGHT);
    for (size_t i = 0; i < chart->count; i++) {
        bool continues = i && !isnan(chart->values[i - 1]);
        if (!isnan(chart->values[i]))
            buffer_printf(html, continues ? "L%.1f %.1f" : "M%.1f %.1fh0",
                          place(chart->times_s[i], first_s, last_s, CHART_WIDTH),
                          CHART_HEIGHT - place(chart->values[i], least, greatest, CHART_HEIGHT));
    }
    buffer_add(html, "\"/>");
    double mark = place(chart->mark_s, first_s, last_s, CHART_WIDTH);
    if (!isnan(chart->mark_s))
        buffer_printf(html, "<line x1=\"%.1f\" x2=\"%.1f\" y2=\"%d\"/>", mark, mark, CHART_HEIGHT);
    buffer_add(html, "</svg></figure>\n");
}

#include "app/top_screen.h"

#include "app/event_text.h"
#include "base/layout.h"
#include "base/mem.h"
#include "base/text.h"
#include "health/reason.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLOT_STEP_S = 2,
    LONGEST_PLOT = 120,
    WIDTH_FOR_IDS = 110,
    WIDTH_OF_NUMBERS = 54,
    WIDTH_OF_IDS = 18,
    LINES_BELOW_CARDS = 8, /* at least, for the reasons, the events and the keys */
};

/* Each is drawn on a fixed scale, so that cards can be compared. */
static const struct plot {
    const char *title;
    const char *column;
    const char *scale_key; /* the card's own reading for a full bar; or NULL */
    double usual_scale;
} plots[] = {
    {"BUSY", "utilization_ratio", NULL, 1},
    {"MEMORY", "memory_used_bytes", "memory_total_bytes", 0x1p36},
    {"TEMP", "temperature_celsius", NULL, 100},
    {"POWER", "power_watts", "power_limit_watts", 700},
    {"CLOCK", "clock_hertz", NULL, 3e9},
};

static SCREEN *terminal;

bool top_screen_open(struct error *error)
{
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return FAIL(error, "no_terminal",
                    "this kind of terminal is unknown; set TERM, as to xterm");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    start_color();
    use_default_colors();
    init_pair(COLOR_RED, COLOR_RED, -1);
    init_pair(COLOR_YELLOW, COLOR_YELLOW, -1);
    return true;
}

void top_screen_close(void)
{
    endwin();
    delscreen(terminal);
}

void top_screen_spoil(void)
{
    clearok(curscr, true);
}

/* The plot and the users share what the numbers leave. */
static int plot_width(void)
{
    int room = COLS - WIDTH_OF_NUMBERS - (COLS >= WIDTH_FOR_IDS ? WIDTH_OF_IDS : 0);
    return MAX(MIN(room * 3 / 5, LONGEST_PLOT), 1);
}

int top_screen_history_s(void)
{
    return (plot_width() + 1) * PLOT_STEP_S;
}

bool top_screen_read_keys(struct top_screen *screen)
{
    for (int key = 0; (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q')
            return false;
        if (key == '\t' || key == 'p')
            screen->plotted = (screen->plotted + 1) % COUNT_OF(plots);
        screen->first_row += (key == KEY_DOWN || key == 'j') - (key == KEY_UP || key == 'k');
        screen->first_row += LINES / 2 * ((key == KEY_NPAGE) - (key == KEY_PPAGE));
    }
    return true;
}

static attr_t style_of(const cJSON *holder)
{
    int status = text_find(health_names, json_text(holder, "status"));
    if (status == HEALTH_FAULTY)
        return A_BOLD | (attr_t)COLOR_PAIR(COLOR_RED);
    return status == HEALTH_HEALTHY ? A_NORMAL : (attr_t)COLOR_PAIR(COLOR_YELLOW);
}

static void draw_line(int line, attr_t style, const char *text)
{
    attr_set(style, (short)PAIR_NUMBER(style), NULL);
    bool is_cut = layout_measure(text) > COLS;
    if (mvaddnstr(line, 0, text, (int)layout_fit(text, COLS - is_cut)) == OK && is_cut)
        addch('~');
}

static void draw_text(int line, attr_t style, struct buffer *text)
{
    char *clean = text_clean(buffer_text(text), text->length);
    draw_line(line, style, clean);
    free(clean);
    buffer_free(text);
}

static void add_plot(struct table *table, const struct plot *plot, const cJSON *history,
                     const cJSON *card)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t highest_bar = COUNT_OF(bars) - 1;
    double scale = plot->scale_key ? json_number(card, plot->scale_key) : NAN;
    scale = scale > 0 ? scale : plot->usual_scale;
    int column = json_position(json_member(history, "columns"), plot->column);
    const cJSON *entry =
        json_find(json_member(history, "history"), "device", json_text(card, "device"));
    double newest = floor((json_number(history, "time_seconds") - 1) / PLOT_STEP_S);
    const char *cells[LONGEST_PLOT] = {0}; /* the newest first */
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, json_member(entry, "rows")) {
        double age = fmax(newest - floor(cJSON_GetNumberValue(row->child) / PLOT_STEP_S), 0);
        double share = cJSON_GetNumberValue(cJSON_GetArrayItem(row, column)) / scale;
        if (age < LONGEST_PLOT && !isnan(share))
            cells[(int)age] = bars[lround(fmin(fmax(share, 0), 1) * (double)highest_bar)];
    }
    struct buffer text = {0};
    for (int age = plot_width() - 1; age >= 0; age--)
        buffer_add(&text, cells[age] ? cells[age] : ".");
    table_add(table, "%s", text.data);
    buffer_free(&text);
}

static void add_row(struct table *table, const struct overview_row *row, const struct plot *plot,
                    const cJSON *history)
{
    bool needs_id = COLS >= WIDTH_FOR_IDS || isnan(row->index);
    table_add(table, "%s", show_whole(row->index, "").text);
    table_add(table, "%s", needs_id ? json_text(row->diagnosis, "id") : "");
    table_add(table, "%s", json_text(row->diagnosis, "status"));
    table_add(table, "%s", row->sensors);
    table_add(table, "%s", row->busy.text);
    table_add(table, "%s", row->memory.text);
    table_add(table, "%s", row->temperature.text);
    table_add(table, "%s", row->power.text);
    table_add(table, "%s", row->clock.text);
    add_plot(table, plot, history, row->card);
    table_add(table, "%s", row->users);
}

/* Each of these draws from a line on, and returns the next free one. */
static int draw_cards(int line, struct top_screen *screen, const struct top_data *data,
                      const struct overview_row *rows, int count)
{
    const struct plot *plot = &plots[screen->plotted];
    char title[32];
    text_format(title, sizeof title, "%s, %s", plot->title,
                show_duration(plot_width() * PLOT_STEP_S).text);
    const struct column columns[] = {{"GPU", true},
                                     {"DEVICE"},
                                     {"VERDICT"},
                                     {"SENSORS"},
                                     {"BUSY", true},
                                     {"MEMORY", true},
                                     {"TEMP", true},
                                     {"POWER", true},
                                     {"MHZ", true},
                                     {title},
                                     {"USED BY", .least_width = 7},
                                     {0}};
    int shown = MIN(count, MAX(LINES - line - 1 - LINES_BELOW_CARDS, 1));
    screen->first_row = MAX(MIN(screen->first_row, count - shown), 0);
    rows += screen->first_row;
    struct table table = {.columns = columns};
    for (int i = 0; i < shown; i++)
        add_row(&table, &rows[i], plot, data->history.json);
    struct buffer text = {0};
    table_write(&table, &text, COLS);
    char *rest = text.data;
    for (int i = -1; shown && i < shown; i++)
        draw_line(line++, i < 0 ? A_REVERSE : style_of(rows[i].diagnosis), strsep(&rest, "\n"));
    buffer_free(&text);
    if (shown < count) {
        buffer_printf(&text, "Rows %d to %d of %d", screen->first_row + 1,
                      screen->first_row + shown, count);
        draw_text(line++, A_DIM, &text);
    }
    return line;
}

/* The reasons take the lines up to `end`; those that find no room are counted. */
struct reason_lines {
    int line;
    int end;
    int left_out;
};

static void draw_reasons_of(struct reason_lines *lines, const cJSON *holder, double index,
                            bool faults)
{
    const cJSON *reason = NULL;
    cJSON_ArrayForEach (reason, json_member(holder, "reasons")) {
        if ((text_find(health_names, json_text(reason, "status")) == HEALTH_FAULTY) != faults)
            continue;
        if (lines->line >= lines->end) {
            lines->left_out++;
            continue;
        }
        struct buffer text = {0};
        if (isnan(index))
            buffer_add(&text, json_text(holder, "id")[0] ? json_text(holder, "id") : "Machine");
        else
            buffer_printf(&text, "GPU %.0f", index);
        if (json_text(reason, "since")[0])
            buffer_printf(&text, ", for %s", show_age(json_text(reason, "since")).text);
        buffer_printf(&text, " (%s): %s", json_text(reason, "action"),
                      json_text(reason, "message"));
        draw_text(lines->line++, style_of(reason), &text);
    }
}

static int draw_reasons(int line, const cJSON *verdict, const struct overview_row *rows,
                        size_t count)
{
    struct reason_lines lines = {.line = line, .end = line + MAX((LINES - line) / 2, 1)};
    for (int pass = 0; pass < 2; pass++) {
        draw_reasons_of(&lines, verdict, NAN, pass == 0);
        for (size_t i = 0; i < count; i++)
            draw_reasons_of(&lines, rows[i].diagnosis, rows[i].index, pass == 0);
    }
    if (lines.left_out) {
        struct buffer text = {0};
        buffer_printf(&text, "and %d more, which `clvitals status` shows", lines.left_out);
        draw_text(lines.line++, A_DIM, &text);
    }
    return lines.line + (lines.line > line);
}

static void draw_news(int line, const struct top_data *data)
{
    struct buffer text = {0};
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_member(data->jobs.json, "jobs")) {
        buffer_printf(&text, "Running %s on %s: %.0f%%", json_text(entry, "workload"),
                      json_text(entry, "device"), 100 * json_number(entry, "progress"));
        draw_text(line++, A_BOLD, &text);
    }
    cJSON_ArrayForEach (entry, json_member(data->events.json, "events")) {
        buffer_printf(&text, "%.11s ", show_time(json_text(entry, "time")).text + strlen("2027-"));
        event_text_add(&text, entry);
        draw_text(line++, A_NORMAL, &text);
    }
}

void top_screen_draw(struct top_screen *screen, const struct top_data *data, const char *trouble)
{
    const struct overview *overview = &data->overview;
    struct buffer text = {0};
    erase();
    char *summary = overview_sum_up(overview);
    buffer_printf(&text, "%s  %s", show_time(data->time).text, summary);
    free(summary);
    draw_text(0, A_BOLD | style_of(overview->health.json), &text);
    if (trouble)
        buffer_printf(&text, "STALE for %s: %s", show_age(data->time).text, trouble);
    draw_text(1, A_BOLD | A_REVERSE, &text);
    size_t count = 0;
    struct overview_row *rows = overview_rows(overview, &count);
    int line = draw_cards(2, screen, data, rows, (int)count);
    draw_news(draw_reasons(line + 1, overview->health.json, rows, count), data);
    free(rows);
    move(LINES - 1, 0);
    clrtoeol();
    draw_line(LINES - 1, A_DIM, "q quit   Tab plot another reading   Up, Down scroll");
    refresh();
}

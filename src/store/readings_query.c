/* Answering a question about past readings. */
#include "store/readings.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHOSEN_ROWS = 720, /* at most, for each card, where the step is ours to choose */
    USUAL_STRETCH_S = 3600,
    LATENESS_S = 5, /* a question about the last hour is a little older when it is answered */
};

struct stretch {
    int64_t since_s;
    int64_t until_s;
    int64_t step_s;
    int64_t stored_step_s; /* of the rows that it is made from */
};

struct card_rows {
    char holder[HOLDER_SIZE];
    struct buffer means;
    struct buffer least;
    struct buffer greatest;
};

struct answer {
    struct card_rows *cards;
    size_t count;
    size_t latest;
};

/* Cards come round in the same order at each step, so the search starts at the latest. */
static struct card_rows *find_card(struct answer *answer, const char *holder)
{
    for (size_t i = 0; i < answer->count; i++) {
        answer->latest = (answer->latest + 1) % answer->count;
        if (strcmp(answer->cards[answer->latest].holder, holder) == 0)
            return &answer->cards[answer->latest];
    }
    answer->cards = mem_resize(answer->cards, answer->count + 1, sizeof *answer->cards);
    answer->latest = answer->count++;
    struct card_rows *card = &answer->cards[answer->latest];
    *card = (struct card_rows){0};
    text_copy(card->holder, sizeof card->holder, holder);
    return card;
}

static void add_row(struct buffer *text, int64_t time_s, sqlite3_stmt *rows, int first, int stride)
{
    double values[RECENT_COLUMNS];
    for (int i = 0; i < RECENT_COLUMNS; i++) {
        int column = first + i * stride;
        bool is_null = sqlite3_column_type(rows, column) == SQLITE_NULL;
        values[i] = is_null ? NAN : sqlite3_column_double(rows, column);
    }
    reading_rows_add(text, time_s, values);
}

static void read_steps(struct database *database, struct stretch stretch, const char *holders,
                       struct answer *answer)
{
    enum {
        MEANS = 2,
        EXTREMES = MEANS + RECENT_COLUMNS
    };
    for (int64_t time_s = stretch.since_s / stretch.step_s * stretch.step_s;
         time_s <= stretch.until_s; time_s += stretch.step_s) {
        sqlite3_stmt *rows = database_select(
            database,
            "SELECT " SUMMARY_OF_STEP
            "  AND (?4 IS NULL OR holder IN (SELECT value FROM json_each(?4))) GROUP BY holder",
            "iiit", stretch.stored_step_s, time_s, stretch.step_s, holders);
        while (database_next(database, rows)) {
            struct card_rows *card = find_card(answer, database_text(rows, 0));
            add_row(&card->means, time_s, rows, MEANS, 1);
            if (stretch.step_s > 1) {
                add_row(&card->least, time_s, rows, EXTREMES, 2);
                add_row(&card->greatest, time_s, rows, EXTREMES + 1, 2);
            }
        }
    }
}

static int64_t round_up(int64_t number, int64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* A step that is kept so far back, or a multiple of one. */
static void choose_step(struct stretch *stretch, const struct query *query, int64_t now_s)
{
    int64_t length_s = stretch->until_s - stretch->since_s - LATENESS_S;
    int64_t wanted_s = query->step_s
                           ? query->step_s
                           : MAX(round_up(length_s, CHOSEN_ROWS) / CHOSEN_ROWS, query->interval_s);
    const struct reading_level *level = reading_levels;
    const struct reading_level *coarsest = reading_levels + LEVEL_COUNT - 1;
    while (level < coarsest && (now_s - stretch->since_s - LATENESS_S > level->longest_age_s ||
                                (!query->step_s && level->step_s < wanted_s)))
        level++;
    stretch->step_s = round_up(wanted_s, level->step_s);
    while (level < coarsest && stretch->step_s % level[1].step_s == 0)
        level++;
    stretch->stored_step_s = level->step_s;
}

static void read_stretch(struct database *database, struct query *query, const char *holders,
                         int64_t age_s, struct stretch *stretch, struct answer *answer)
{
    int64_t now_s = clock_wall_ms() / 1000;
    stretch->since_s = MAX(stretch->since_s, now_s - age_s);
    stretch->until_s = MIN(stretch->until_s, now_s);
    choose_step(stretch, query, now_s);
    int64_t steps = (stretch->until_s - stretch->since_s) / stretch->step_s;
    if (query->step_s && steps * MAX(query->card_count, 1) > MOST_READING_ROWS)
        query->state = QUERY_TOO_LARGE;
    else if (stretch->since_s <= stretch->until_s)
        read_steps(database, *stretch, holders, answer);
    stretch->since_s = MIN(stretch->since_s, stretch->until_s);
}

static void read_kept_with_event(struct database *database, int64_t event, const char *holder,
                                 struct answer *answer)
{
    sqlite3_stmt *rows =
        database_select(database,
                        "SELECT time_s" EACH_SENSOR(
                            SENSOR_VALUE) " FROM fault_readings WHERE event = ? ORDER BY time_s",
                        "i", event);
    while (database_next(database, rows))
        add_row(&find_card(answer, holder)->means, sqlite3_column_int64(rows, 0), rows, 1, 1);
}

static struct stretch read_around_event(struct database *database, struct query *query,
                                        int64_t age_s, struct answer *answer)
{
    sqlite3_stmt *rows = database_select(
        database, "SELECT number, time_ms / 1000, holder FROM events WHERE id = ?", "t", query->id);
    if (!database_next(database, rows)) {
        query->state = QUERY_UNKNOWN_ID;
        return (struct stretch){0};
    }
    int64_t event = sqlite3_column_int64(rows, 0);
    int64_t time_s = sqlite3_column_int64(rows, 1);
    char holder[HOLDER_SIZE];
    text_copy(holder, sizeof holder, database_text(rows, 2));
    sqlite3_reset(rows);
    json_add_text(query->answer, "holder", holder);

    struct stretch stretch = {.since_s = time_s - FAULT_MARGIN_S,
                              .until_s = MIN(time_s + FAULT_MARGIN_S, clock_wall_ms() / 1000),
                              .step_s = query->interval_s};
    read_kept_with_event(database, event, holder, answer);
    if (!answer->count) {
        char *holders = json_print(cJSON_CreateStringArray((const char *[]){holder}, 1));
        read_stretch(database, query, holder[0] ? holders : NULL, age_s, &stretch, answer);
        free(holders);
    }
    return stretch;
}

static void add_cards(cJSON *object, struct answer *answer)
{
    for (size_t i = 0; i < answer->count; i++) {
        struct card_rows *card = &answer->cards[i];
        cJSON *entry = cJSON_AddObjectToObject(object, card->holder);
        cJSON_AddItemToObject(entry, "rows", reading_rows_take(&card->means));
        if (card->least.length) {
            cJSON_AddItemToObject(entry, "least", reading_rows_take(&card->least));
            cJSON_AddItemToObject(entry, "greatest", reading_rows_take(&card->greatest));
        }
    }
    free(answer->cards);
}

void readings_answer(struct database *database, struct query *query, int64_t age_s)
{
    struct answer answer = {0};
    struct stretch stretch = {0};
    query->state = QUERY_ANSWERED;
    query->answer = cJSON_CreateObject();
    /* One transaction, or each step's statement would take the file's locks anew. */
    database_run(database, "BEGIN", "");
    if (query->id[0]) {
        stretch = read_around_event(database, query, age_s, &answer);
    } else {
        stretch.until_s = (query->until_ms ? query->until_ms : clock_wall_ms()) / 1000;
        stretch.since_s =
            query->since_ms ? query->since_ms / 1000 : stretch.until_s - USUAL_STRETCH_S;
        read_stretch(database, query, query->holders, age_s, &stretch, &answer);
    }
    database_finish(database);
    json_add_number(query->answer, "since_seconds", (double)stretch.since_s);
    json_add_number(query->answer, "until_seconds", (double)stretch.until_s);
    json_add_number(query->answer, "step_seconds", (double)stretch.step_s);
    add_cards(cJSON_AddObjectToObject(query->answer, "cards"), &answer);
}

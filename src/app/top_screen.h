/* What `top` draws, on ncurses. */
#pragma once

#include "app/overview.h"

/* All that one round has fetched. A reply that failed is empty. */
struct top_data {
    struct overview overview;
    struct response history;
    struct response jobs;
    struct response events;
    char time[RFC3339_SIZE];
};

struct top_screen {
    int first_row;  /* of the cards, when they do not all fit */
    size_t plotted; /* which reading */
};

/* Takes over the terminal. False, with the error, if it cannot. */
bool top_screen_open(struct error *error);
void top_screen_close(void);

/* How much history there is room for. */
int top_screen_history_s(void);

/* Acts on the keys that have been pressed. False if one of them asks to quit. */
bool top_screen_read_keys(struct top_screen *screen);

/* `trouble` says why the data is stale, or is NULL. */
void top_screen_draw(struct top_screen *screen, const struct top_data *data, const char *trouble);

/* Has the next drawing cover whatever else has been written to the terminal. */
void top_screen_spoil(void);

/* The event log in the history. For src/store alone. */
#pragma once

#include "model/event.h"
#include "store/columns.h"
#include "store/query.h"

/* Inside a transaction: adds or updates a list of events, and drops the oldest past a limit. */
void events_write(struct database *database, const struct event *first);

/* Sets the query's state, and its answer if there is one. */
void events_answer_page(struct database *database, struct query *query);

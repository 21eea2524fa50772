/* Jobs and their runs in the history. For src/store alone. */
#pragma once

#include "store/columns.h"
#include "store/query.h"

/* Inside a transaction. It is inserted if the history does not have it. */
void jobs_write(struct database *database, const struct job_snapshot *job);

/* Fails the jobs that an earlier owner left unfinished, in a transaction of its own. */
void jobs_recover(struct database *database);

/* Each sets the query's state, and its answer if there is one. */
void jobs_answer_one(struct database *database, struct query *query);
void jobs_answer_page(struct database *database, struct query *query);
void jobs_answer_results(struct database *database, struct query *query);

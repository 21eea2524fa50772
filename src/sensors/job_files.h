/* The files in which a scheduler's prolog says which jobs have a card, as dcgm-exporter reads them.
 * For src/sensors alone. */
#pragma once

#include "model/card_report.h"

/* Allots the card to each job in its file, INDEX, and in those of its MIG instances, INDEX.ID. */
void job_files_read(const char *directory, struct card_report *report);

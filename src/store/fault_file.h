/* A copy of the standing faults in a small text file beside the history. Its space is taken
 * beforehand and it is overwritten in place, so it can be written when the disk is full. Its first
 * line is for scripts; the others are records, as JSON. For src/store alone. */
#pragma once

#include "base/buffer.h"
#include "model/ledger.h"

/* Zeroed, with a path, is ready. */
struct fault_file {
    char *path;
    struct buffer text; /* what it is to hold */
    bool is_written;
};

/* Adds what the file holds to a ledger. A line that is torn is passed over. */
void fault_file_read(const char *path, struct ledger *faults);

void fault_file_set(struct fault_file *file, const char *first_line, const struct ledger *faults);

/* Writes it, unless that has been done since it last changed. */
void fault_file_flush(struct fault_file *file);

/* Where a command's report goes, and in which format. */
#pragma once

#include "app/client.h"
#include "report/report.h"

struct report_file {
    const char *path; /* NULL for standard output */
    enum format format;
};

/* With no name for the format, it follows the path's ending. This also makes sure that the file can
 * be written, and leaves what it holds alone. */
bool report_file_choose(struct report_file *file, const char *path, const char *format_name,
                        struct error *error);

/* The report on the devices of a selector, or with NULL on all. The caller frees the response. */
struct response report_file_fetch(struct client *client, const char *selector);

bool report_file_write(const struct report_file *file, const cJSON *report, report_preface *preface,
                       struct error *error);

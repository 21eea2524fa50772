#include "app/report_file.h"

#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_WIDTH = 100
};

static int format_of_path(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (dot && strcasecmp(dot, ".htm") == 0)
        return FORMAT_HTML;
    return dot ? MAX(text_find(format_names, dot + 1), FORMAT_TEXT) : FORMAT_TEXT;
}

/* Else errno says why not. */
static bool can_write(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
    }
    if (errno != ENOENT || !path[0] || text_ends_with(path, "/"))
        return false;
    char *copy = mem_strdup(path);
    bool is_writable = access(dirname(copy), W_OK) == 0;
    free(copy);
    return is_writable;
}

static bool fail_to_write(const char *path, struct error *error)
{
    return FAIL(error, "unwritable", "cannot write '%.200s': %s", path, strerror(errno));
}

bool report_file_choose(struct report_file *file, const char *path, const char *format_name,
                        struct error *error)
{
    int format = format_name ? text_find(format_names, format_name) : format_of_path(path);
    if (format < 0)
        return FAIL(error, "usage", "--format must be text, json or html, not '%.60s'",
                    format_name);
    *file = (struct report_file){.path = path, .format = (enum format)format};
    return !path || can_write(path) || fail_to_write(path, error);
}

struct response report_file_fetch(struct client *client, const char *selector)
{
    struct buffer path = {0};
    buffer_add(&path, "/report/");
    path_add_escaped(&path, selector ? selector : "all");
    struct response response = client_call(client, "GET", path.data, NULL);
    buffer_free(&path);
    return response;
}

bool report_file_write(const struct report_file *file, const cJSON *report, report_preface *preface,
                       struct error *error)
{
    FILE *out = file->path ? fopen(file->path, "we") : stdout;
    if (!out)
        return fail_to_write(file->path, error);
    char *text =
        report_print(report, file->format, file->path ? FILE_WIDTH : layout_width(), preface);
    bool is_written = fputs(text, out) >= 0;
    free(text);
    return !file->path || (fclose(out) == 0 && is_written) || fail_to_write(file->path, error);
}

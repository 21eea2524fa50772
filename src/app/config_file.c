/* Reading the INI file. */
#include "app/config.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct settings *settings;
    FILE *file;
    int line;
    struct buffer seen; /* names in lower case, with spaces between them */
    struct error error;
    int error_line;
};

/* inih takes an indented line for more of the last value, and splits one that is too long. */
static char *next_line(char *out, int size, void *context)
{
    struct reading *reading = context;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = reading->error.code ? -1 : getline(&line, &capacity, reading->file);
    if (length >= 0) {
        reading->error_line = ++reading->line;
        bool is_text = strlen(line) == (size_t)length;
        const char *text = text_trim((char *)text_skip_bom(line));
        bool has_bare_return = strchr(text, '\r');
        text = *text == '#' || *text == ';' ? "" : text;
        if (!is_text)
            error_set(&reading->error, "bad_config", "this is not UTF-8 text");
        else if (has_bare_return)
            error_set(&reading->error, "bad_config",
                      "lines must end in LF or CRLF, not in CR alone");
        else if (strstr(text, "\xc2\xa0"))
            error_set(&reading->error, "bad_config", "it has a no-break space; use a plain one");
        else if (snprintf(out, (size_t)size, "%s", text) >= size)
            error_set(&reading->error, "bad_config", "the line is longer than %d bytes", size - 1);
    }
    free(line);
    return length >= 0 && !reading->error.code ? out : NULL;
}

/* Without a comment after it, or quotes around it. */
static char *bare_value(char *value)
{
    char *end = value;
    while (*end && !(*end == '#' && (end == value || isspace((unsigned char)end[-1]))))
        end++;
    *end = '\0';
    value = text_trim(value);
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static int on_setting(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    char group[64];
    char name[128];
    text_copy(group, sizeof group, section);
    text_format(name, sizeof name, "%s%s%s", group, group[0] ? "." : "", key);
    text_lower(name);
    if (text_has_word(reading->seen.data, name))
        return FAIL(&reading->error, "bad_config", "%s is set twice", name);
    buffer_add_item(&reading->seen, " ", name);
    char *copy = mem_strdup(value);
    bool valid = config_set(reading->settings, name, bare_value(copy), &reading->error);
    free(copy);
    return valid;
}

bool config_read(struct settings *settings, const char *path, struct error *error)
{
    struct reading reading = {settings, fopen(path, "re")};
    int bad_line = reading.file ? ini_parse_stream(next_line, &reading, on_setting, &reading) : 0;
    bool unreadable = !reading.file || ferror(reading.file);
    int reason = errno;
    if (reading.file)
        fclose(reading.file);
    buffer_free(&reading.seen);
    if (unreadable)
        return FAIL(error, "bad_config", "cannot read %s: %s", path, strerror(reason));
    if (bad_line && (!reading.error.code || bad_line < reading.error_line))
        return FAIL(error, "bad_config", "%s, line %d: expected [section] or key = value", path,
                    bad_line);
    if (reading.error.code)
        return FAIL(error, "bad_config", "%s, line %d: %s", path, reading.error_line,
                    reading.error.message);
    return true;
}

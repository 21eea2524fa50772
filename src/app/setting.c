#include "app/setting.h"

#include "base/buffer.h"
#include "base/mem.h"
#include "base/text.h"
#include "http/listener.h"
#include "service/courier.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_text(const struct setting *setting)
{
    return setting->kind <= KIND_ORIGINS;
}

static void *place(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static void replace(char **text, char *with)
{
    free(*text);
    *text = with;
}

/* As a browser sends them: lower case, with no final slash and no default port. */
static bool add_origin(struct buffer *origins, char *origin)
{
    text_lower(origin);
    bool secure = text_starts_with(origin, "https://");
    if (!secure && !text_starts_with(origin, "http://"))
        return false;
    char *host = origin + (secure ? 8 : 7);
    if (text_ends_with(host, "/"))
        host[strlen(host) - 1] = '\0';
    if (text_ends_with(host, secure ? ":443" : ":80"))
        *strrchr(host, ':') = '\0';
    buffer_add_item(origins, " ", origin);
    return host[0] && !strpbrk(host, "/*?#@");
}

static bool set_origins(char **origins, const char *value)
{
    struct buffer list = {0};
    char *words = mem_strdup(value);
    char *rest = NULL;
    bool valid = true;
    for (char *word = strtok_r(words, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest))
        valid = valid && add_origin(&list, word);
    free(words);
    if (valid)
        replace(origins, buffer_take(&list));
    buffer_free(&list);
    return valid;
}

/* In m, 6M could be minutes or months. */
static bool ends_in_lone_m(const char *value)
{
    size_t length = strlen(value);
    return length >= 2 && tolower((unsigned char)value[length - 1]) == 'm' &&
           !isalpha((unsigned char)value[length - 2]);
}

static bool read_number(const struct setting *setting, const char *value, double *number)
{
    switch (setting->kind) {
    case KIND_RATIO:
        return text_to_number(value, number);
    case KIND_SECONDS:
        return text_to_seconds(value, number);
    case KIND_INTERVAL:
        return !text_to_number(value, number) && text_to_seconds(value, number);
    case KIND_AGE:
        return !text_to_number(value, number) && !ends_in_lone_m(value) &&
               text_to_seconds(value, number);
    default: /* 10.000 is ten thousand in much of the world */
        return !strchr(value, '.') && text_to_number(value, number) && *number == floor(*number);
    }
}

static bool set_number(double *number, const struct setting *setting, const char *value)
{
    double read = 0;
    bool on = true;
    bool is_off =
        setting->kind == KIND_INTERVAL && (!value[0] || (text_to_flag(value, &on) && !on));
    bool is_auto = setting->kind == KIND_COUNT_OR_AUTO && strcasecmp(value, "auto") == 0;
    if (!is_off && !is_auto &&
        !(read_number(setting, value, &read) && read >= setting->min && read <= setting->max))
        return false;
    *number = read;
    return true;
}

static void describe_number(const struct setting *setting, char *out, size_t size)
{
    static const struct {
        const char *before;
        const char *unit;
        const char *after;
    } forms[] = {
        [KIND_COUNT] = {"a whole number", "", ", with no point or comma"},
        [KIND_COUNT_OR_AUTO] = {"auto, or a whole number", "", ""},
        [KIND_RATIO] = {"a number", "", ""},
        [KIND_SECONDS] = {"a duration", "s", ", such as 500ms, 10min or 1h30m"},
        [KIND_INTERVAL] = {"off, or a duration", "s", " with its unit, such as 30min or 6h"},
        [KIND_AGE] = {"a duration", "s",
                      " with its unit, such as 90d, 26w or 1y (m is ambiguous; write min, or "
                      "months in days)"},
    };
    text_format(out, size, "%s from %.10g%s to %.10g%s%s", forms[setting->kind].before,
                setting->min, forms[setting->kind].unit, setting->max, forms[setting->kind].unit,
                forms[setting->kind].after);
}

/* A default stands even where it is missing, as in a bare container. */
static bool is_directory_or_default(const struct setting *setting, const char *value)
{
    struct stat status;
    return strcmp(value, setting->fallback) == 0 ||
           (stat(value, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool is_address(const char *value)
{
    struct addrinfo *address = listener_parse(value);
    if (address)
        freeaddrinfo(address);
    return address;
}

bool setting_read(struct settings *settings, const struct setting *setting, const char *value,
                  struct error *error)
{
    void *target = place(settings, setting);
    char number_form[256];
    const char *allowed = NULL;
    switch (setting->kind) {
    case KIND_TEXT:
        break;
    case KIND_DIRECTORY:
        allowed = is_directory_or_default(setting, value) ? NULL : "a directory that exists";
        break;
    case KIND_ADDRESS:
        allowed = is_address(value) ? NULL : "ADDRESS:PORT, such as 127.0.0.1:8080 or [::]:8080";
        break;
    case KIND_COMMAND:
        if (value[0] && !courier_can_run(value))
            allowed = "a program and its arguments, with any of | & ; < > ( ) { } $ ` in single "
                      "quotes, as no shell runs it";
        break;
    case KIND_ORIGINS:
        if (!set_origins(target, value))
            allowed = "origins such as https://grafana.example:3000, with no path or wildcard";
        break;
    case KIND_FLAG:
        allowed = text_to_flag(value, target) ? NULL : "on or off";
        break;
    default:
        describe_number(setting, number_form, sizeof number_form);
        allowed = set_number(target, setting, value) ? NULL : number_form;
    }
    if (allowed)
        return FAIL(error, "bad_setting", "%s must be %s, not '%.80s'", setting->name, allowed,
                    value);
    if (is_text(setting) && setting->kind != KIND_ORIGINS)
        replace(target, mem_strdup(value));
    return true;
}

cJSON *setting_to_json(const struct settings *settings, const struct setting *setting)
{
    const void *value = (const char *)settings + setting->offset;
    if (setting->kind == KIND_FLAG)
        return cJSON_CreateBool(*(const bool *)value);
    return is_text(setting) ? cJSON_CreateString(*(char *const *)value)
                            : cJSON_CreateNumber(*(const double *)value);
}

bool setting_is_same(const struct settings *a, const struct settings *b,
                     const struct setting *setting)
{
    cJSON *first = setting_to_json(a, setting);
    cJSON *second = setting_to_json(b, setting);
    bool is_same = cJSON_Compare(first, second, true);
    cJSON_Delete(first);
    cJSON_Delete(second);
    return is_same;
}

void setting_copy(struct settings *to, const struct settings *from, const struct setting *setting)
{
    const void *value = (const char *)from + setting->offset;
    if (is_text(setting))
        replace(place(to, setting), mem_strdup(*(char *const *)value));
    else
        memcpy(place(to, setting), value,
               setting->kind == KIND_FLAG ? sizeof(bool) : sizeof(double));
}

void setting_free(struct settings *settings, const struct setting *setting)
{
    if (is_text(setting))
        replace(place(settings, setting), NULL);
}

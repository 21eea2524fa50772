#include "base/json.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Refuses what cJSON would take badly: it recurses on nesting, cuts a string at \u0000, and reports
 * a comma too many as an early end. */
static bool check_shape(const char *text, struct error *error)
{
    int depth = 0;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if (quoted && *at == '\\' && at[1]) {
            if (text_starts_with(++at, "u0000"))
                return FAIL(error, "invalid_json", "a string holds a NUL character");
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted && *at == ',' && strspn(at + 1 + strspn(at + 1, " \t\r\n"), "]}")) {
            return FAIL(error, "invalid_json",
                        "JSON allows no comma after the last item, as at byte %td", at - text + 1);
        } else if (!quoted) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        }
        if (depth > JSON_MAX_DEPTH)
            return FAIL(error, "invalid_json", "the JSON is nested more than %d deep",
                        JSON_MAX_DEPTH);
    }
    return true;
}

cJSON *json_parse(const char *text, size_t length, struct error *error)
{
    if (strlen(text) != length || !text_is_utf8(text)) {
        error_set(error, "invalid_json", "the JSON must be UTF-8 text with no NUL bytes");
        return NULL;
    }
    if (!check_shape(text, error))
        return NULL;
    const char *end = text;
    cJSON *tree = cJSON_ParseWithLengthOpts(text, length + 1, &end, true);
    if (!tree && *end)
        error_set(error, "invalid_json", "not valid JSON at byte %td, near '%.20s'", end - text + 1,
                  end);
    else if (!tree)
        error_set(error, "invalid_json", "the JSON ends too soon");
    return tree;
}

char *json_print(cJSON *tree)
{
    char *text = cJSON_PrintUnformatted(tree);
    cJSON_Delete(tree);
    return text;
}

char *json_print_readable(cJSON *tree)
{
    char *printed = cJSON_Print(tree);
    cJSON_Delete(tree);
    /* cJSON lays out with tabs. Those in strings are escaped, so every one here is layout. */
    struct buffer text = {0};
    for (const char *at = printed; *at;) {
        size_t plain = strcspn(at, "\t");
        buffer_append(&text, at, plain);
        at += plain;
        if (*at)
            buffer_add(&text, at++ [-1] == ':' ? " " : "  ");
    }
    free(printed);
    buffer_add(&text, "\n");
    return buffer_take(&text);
}

cJSON *json_integer(uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    return cJSON_CreateRaw(digits);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key,
                          text && *text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_add_number(cJSON *object, const char *key, double value)
{
    if (value >= 1e15 && value < 0x1p64) /* cJSON would drop digits */
        cJSON_AddItemToObject(object, key, json_integer((uint64_t)value));
    else
        cJSON_AddItemToObject(object, key,
                              isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

void json_add_time(cJSON *object, const char *key, double wall_ms)
{
    char text[RFC3339_SIZE] = "";
    if (wall_ms > 0 && wall_ms < 1e14)
        clock_format((int64_t)wall_ms, text);
    json_add_text(object, key, text);
}

void json_add_clean_text(cJSON *object, const char *key, const char *text)
{
    char *clean = text_clean(text, MESSAGE_SIZE);
    json_add_text(object, key, clean);
    free(clean);
}

cJSON *json_measure(double value)
{
    if (!isfinite(value))
        return cJSON_CreateNull();
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    return cJSON_CreateNumber(strtod(digits, NULL));
}

void json_add_measure(cJSON *object, const char *key, double value)
{
    cJSON_AddItemToObject(object, key, json_measure(value));
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

double json_number(const cJSON *object, const char *key)
{
    const cJSON *item = json_member(object, key);
    return cJSON_IsNumber(item) && isfinite(item->valuedouble) ? item->valuedouble : NAN;
}

uint64_t json_count(const cJSON *object, const char *key)
{
    double value = json_number(object, key);
    return value >= 0 && value <= 0x1p53 ? (uint64_t)value : 0;
}

void json_copy_text(const cJSON *object, const char *key, char *out, size_t size)
{
    text_copy(out, size, json_text(object, key));
}

int json_position(const cJSON *array, const char *text)
{
    int position = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, array) {
        if (cJSON_IsString(item) && strcmp(item->valuestring, text) == 0)
            return position;
        position++;
    }
    return -1;
}

bool json_has_text(const cJSON *array, const char *text)
{
    return json_position(array, text) >= 0;
}

cJSON *json_error(const struct error *error)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "code", error->code);
    json_add_text(object, "message", error->message);
    return object;
}

const cJSON *json_find(const cJSON *array, const char *key, const char *text)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, array)
        if (strcmp(json_text(item, key), text) == 0)
            return item;
    return NULL;
}

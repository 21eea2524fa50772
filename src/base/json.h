/* What cJSON leaves to its callers: exact integers, null for the unknown, and strict parsing. */
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>
#include <stdint.h>

enum {
    JSON_MAX_DEPTH = 16
};

/* Parses NUL-terminated text of this length. It must be UTF-8, nested at most JSON_MAX_DEPTH deep,
 * with no NUL inside and nothing after the value. The caller deletes the tree. NULL on error. */
cJSON *json_parse(const char *text, size_t length, struct error *error);

/* Prints a tree on one line and deletes it. The caller frees the text. */
char *json_print(cJSON *tree);

/* The same with indentation and a final newline, for people at a terminal. */
char *json_print_readable(cJSON *tree);

/* An integer that prints with all its digits. It reads back as a number only once parsed. */
cJSON *json_integer(uint64_t value);

/* Each of these adds null for NULL or empty text, for NaN, and for time 0. */
void json_add_text(cJSON *object, const char *key, const char *text);
void json_add_number(cJSON *object, const char *key, double value);
void json_add_time(cJSON *object, const char *key, double wall_ms);

/* Adds text that came from a driver or the system, by way of text_clean(). */
void json_add_clean_text(cJSON *object, const char *key, const char *text);

/* A measured figure, rounded to six digits: more would be noise. */
cJSON *json_measure(double value);
void json_add_measure(cJSON *object, const char *key, double value);

/* Adds a new object to an array and returns it. */
cJSON *json_append_object(cJSON *array);

/* Members by exact name. A missing member, or one of another type, is NULL, "" or NaN. */
cJSON *json_member(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* A member from 0 to 2^53, or 0. */
uint64_t json_count(const cJSON *object, const char *key);

/* Copies a text member into a fixed array. */
void json_copy_text(const cJSON *object, const char *key, char *out, size_t size);

/* Where an array has this string; or -1. */
int json_position(const cJSON *array, const char *text);

/* Whether it has it at all. */
bool json_has_text(const cJSON *array, const char *text);

/* The first object in an array whose member of this key has this text; or NULL. */
const cJSON *json_find(const cJSON *array, const char *key, const char *text);

/* {"code", "message"} */
cJSON *json_error(const struct error *error);

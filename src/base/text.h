/* Text from drivers and users: making it safe to show, and reading values from it. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Has the C library read text as UTF-8, whatever the user's locale. Call once. */
void text_init(void);

/* One trimmed line of valid UTF-8, which the caller frees. It ends at the first NUL. A byte that
 * is not UTF-8 becomes U+FFFD and a control character becomes a space. */
char *text_clean(const char *bytes, size_t length);

bool text_is_utf8(const char *text);

/* Copies or formats into a fixed array, as by text_clean(); a cut falls between characters. */
void text_copy(char *out, size_t size, const char *text);
void text_format(char *out, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void text_vformat(char *out, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Puts its ASCII letters in lower case, in place. */
void text_lower(char *text);

/* The text after a byte-order mark, if it has one. */
const char *text_skip_bom(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether a list with spaces between its words has this one. A NULL list has none. */
bool text_has_word(const char *list, const char *word);

/* The position of a name in a NULL-terminated list, in any letter case, or -1. */
int text_find(const char *const *names, const char *name);

/* A finite decimal number, such as 12, -0.5 or 1e7, with nothing else but spaces around it. */
bool text_to_number(const char *text, double *number);

/* A bare number of seconds, or a duration such as 500ms, 10min, 1h30m, 1w or 90 days. */
bool text_to_seconds(const char *text, double *seconds);

/* true, on, yes or 1; false, off, no or 0. */
bool text_to_flag(const char *text, bool *flag);

/* Tells whether a text has changed. It is no defence against one that was made to match. */
uint64_t text_hash(const char *text, size_t length);

/* The two as one, which the caller frees. */
char *text_join(const char *first, const char *second);

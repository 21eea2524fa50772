#include "base/text.h"

#include "base/buffer.h"
#include "base/mem.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

static const char spaces[] = " \t\r\n";

/* Decodes one character and returns its size in bytes, or 0 if the bytes are not UTF-8. */
static size_t decode(const char *bytes, size_t length, wchar_t *character)
{
    size_t size = mbrtowc(character, bytes, length, &(mbstate_t){0});
    return size <= 4 && *character <= 0x10ffff ? size : 0; /* the C library goes past Unicode */
}

void text_init(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

char *text_clean(const char *bytes, size_t length)
{
    struct buffer out = {0};
    const char *end = bytes + strnlen(bytes, length);
    for (const char *at = bytes; at < end;) {
        wchar_t character = L' ';
        size_t size = 0;
        while (at + size < end && at[size] >= ' ' && at[size] <= '~') /* most text is only this */
            size++;
        if (!size)
            size = decode(at, (size_t)(end - at), &character);
        if (!size)
            buffer_add(&out, "\xef\xbf\xbd");
        else if (iswcntrl((wint_t)character))
            buffer_add(&out, " ");
        else
            buffer_append(&out, at, size);
        at += MAX(size, 1);
    }
    char *text = buffer_take(&out);
    char *start = text_trim(text);
    return memmove(text, start, strlen(start) + 1);
}

bool text_is_utf8(const char *text)
{
    for (size_t size = 0; *text; text += size) {
        wchar_t character = 0;
        size = *text & 0x80 ? decode(text, strnlen(text, 4), &character) : 1;
        if (!size)
            return false;
    }
    return true;
}

void text_copy(char *out, size_t size, const char *text)
{
    char *clean = text_clean(text, size + 4); /* enough to finish the last character that fits */
    size_t length = strnlen(clean, size - 1);
    while (length && (clean[length] & 0xc0) == 0x80)
        length--;
    memcpy(out, clean, length);
    out[length] = '\0';
    free(clean);
}

void text_vformat(char *out, size_t size, const char *format, va_list args)
{
    char *whole = mem_alloc(size + 4);
    vsnprintf(whole, size + 4, format, args);
    text_copy(out, size, whole);
    free(whole);
}

void text_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vformat(out, size, format, args);
    va_end(args);
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

const char *text_skip_bom(const char *text)
{
    return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; at && *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size && size == length && strncmp(at, word, size) == 0)
            return true;
        at += size;
    }
    return false;
}

int text_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

/* Reads a leading decimal number, and returns what follows it; NULL if there is none. */
static const char *read_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    if (end == text || !isfinite(*number) || strpbrk(text, "xX"))
        return NULL;
    return end + strspn(end, spaces);
}

bool text_to_number(const char *text, double *number)
{
    const char *rest = read_number(text, number);
    return rest && !*rest;
}

/* In seconds; 0 if it is no unit. */
static double find_unit(const char *text, size_t length)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"ms msec millisecond milliseconds", 1e-3},
        {"s sec secs second seconds", 1},
        {"m min mins minute minutes", 60},
        {"h hr hrs hour hours", 3600},
        {"d day days", 86400},
        {"w week weeks", 7 * 86400},
        {"y year years", 365 * 86400},
    };
    char name[16] = "";
    for (size_t i = 0; i < length && length < sizeof name; i++)
        name[i] = (char)tolower((unsigned char)text[i]);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_has_word(units[i].names, name))
            return units[i].seconds;
    return 0;
}

bool text_to_seconds(const char *text, double *seconds)
{
    if (text_to_number(text, seconds))
        return true;
    *seconds = 0;
    double last_unit_s = INFINITY;
    do {
        double count = 0;
        text = read_number(text, &count);
        size_t length = 0;
        while (text && isalpha((unsigned char)text[length]))
            length++;
        double unit_s = find_unit(text, length);
        /* Each part is in a smaller unit than the one before, as in 1h30m. */
        if (!text || unit_s == 0 || unit_s >= last_unit_s || count < 0)
            return false;
        *seconds += count * unit_s;
        last_unit_s = unit_s;
        text += length + strspn(text + length, spaces);
    } while (*text);
    return isfinite(*seconds);
}

bool text_to_flag(const char *text, bool *flag)
{
    static const char *const names[] = {"false", "true", "off", "on", "no", "yes", "0", "1", NULL};
    int index = text_find(names, text);
    *flag = index % 2 == 1;
    return index >= 0;
}

/* FNV-1a, eight bytes at a time. */
uint64_t text_hash(const char *text, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, length - at < sizeof word ? length - at : sizeof word);
        hash = (hash ^ word) * 0x100000001b3U;
        hash ^= hash >> 32;
    }
    return hash;
}

char *text_join(const char *first, const char *second)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", first, second);
    return buffer_take(&text);
}

void text_lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

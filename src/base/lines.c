#include "base/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cJSON *lines_message(const char *type)
{
    cJSON *message = cJSON_CreateObject();
    json_add_text(message, "type", type);
    return message;
}

bool lines_is(const cJSON *message, const char *type)
{
    return strcmp(json_text(message, "type"), type) == 0;
}

void lines_put(struct buffer *output, cJSON *message)
{
    char *text = json_print(message);
    buffer_add(output, text);
    buffer_add(output, "\n");
    free(text);
}

cJSON *lines_take(struct buffer *input, struct error *error)
{
    error->code = NULL;
    char *end = input->length ? memchr(input->data, '\n', input->length) : NULL;
    size_t length = end ? (size_t)(end - input->data) : input->length;
    if (length > LINES_MAX_BYTES) {
        error_set(error, "too_large", "a message is over %d bytes", LINES_MAX_BYTES);
        return NULL;
    }
    if (!end)
        return NULL;
    *end = '\0';
    cJSON *message = json_parse(input->data, length, error);
    buffer_drop(input, length + 1);
    return message;
}

long lines_fill(struct buffer *input, int fd)
{
    char bytes[16384];
    ssize_t length = read(fd, bytes, sizeof bytes);
    if (length > 0)
        buffer_append(input, bytes, (size_t)length);
    return length;
}

#include "base/message.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cJSON *message_new(const char *type)
{
    cJSON *message = cJSON_CreateObject();
    json_add_text(message, "type", type);
    return message;
}

bool message_is(const cJSON *message, const char *type)
{
    return strcmp(json_text(message, "type"), type) == 0;
}

bool message_dispatch(const char *const *names, message_handler *const *handlers, void *context,
                      const cJSON *message)
{
    int type = text_find(names, json_text(message, "type"));
    if (type >= 0)
        handlers[type](context, message);
    return type >= 0;
}

void message_put(struct buffer *output, cJSON *message)
{
    char *text = json_print(message);
    buffer_add(output, text);
    buffer_add(output, "\n");
    free(text);
}

cJSON *message_take(struct buffer *input, struct error *error)
{
    error->code = NULL;
    char *end = input->length ? memchr(input->data, '\n', input->length) : NULL;
    size_t length = end ? (size_t)(end - input->data) : input->length;
    if (length > MESSAGE_MAX_BYTES) {
        error_set(error, "too_large", "a message is over %d bytes", MESSAGE_MAX_BYTES);
        return NULL;
    }
    if (!end)
        return NULL;
    *end = '\0';
    cJSON *message = json_parse(input->data, length, error);
    buffer_drop(input, length + 1);
    return message;
}

long message_fill(struct buffer *input, int fd)
{
    char bytes[16384];
    ssize_t length = read(fd, bytes, sizeof bytes);
    if (length > 0)
        buffer_append(input, bytes, (size_t)length);
    return length;
}

#include "app/connection.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/message.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LIMIT_AFTER_SIGNAL_MS = 2000
};

struct transfer {
    struct loop_watch watch;
    struct buffer output;
    struct buffer input;
    bool is_broken;
};

static void on_socket(void *context)
{
    struct transfer *transfer = context;
    long length = 0;
    if (transfer->output.length) {
        length =
            send(transfer->watch.fd, transfer->output.data, transfer->output.length, MSG_NOSIGNAL);
        buffer_drop(&transfer->output, (size_t)MAX(length, 0));
    } else {
        length = message_fill(&transfer->input, transfer->watch.fd);
    }
    transfer->is_broken = length == 0 || (length < 0 && errno != EAGAIN);
    transfer->watch.events = transfer->output.length ? POLLOUT : POLLIN;
}

/* Where the body starts, once all of it has come; or NULL. The owner always gives its length. */
static const char *find_whole_body(const struct buffer *input)
{
    static const char header[] = "\r\nContent-Length:";
    const char *text = buffer_text(input);
    const char *blank = strstr(text, "\r\n\r\n");
    const char *length = blank ? strcasestr(text, header) : NULL;
    if (!length)
        return NULL;
    const char *body = blank + strlen("\r\n\r\n");
    size_t received = input->length - (size_t)(body - text);
    return received >= strtoull(length + strlen(header), NULL, 10) ? body : NULL;
}

static void write_request(struct buffer *output, struct call_options options)
{
    char *body = options.body ? json_print(options.body) : mem_strdup("");
    buffer_printf(output, "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
                  options.method, options.path, strlen(body), body);
    free(body);
}

static void read_response(struct response *response, const char *head, const char *body)
{
    response->status = (int)strtol(head + strcspn(head, " "), NULL, 10);
    buffer_add(&response->text, body);
    response->json = cJSON_Parse(body);
    const cJSON *error = json_member(response->json, "error");
    if (response->status >= 400 || !response->json)
        error_set(&response->error, "refused", "%s",
                  error ? json_text(error, "message") : "the daemon's reply cannot be read");
}

static const char *await_body(struct connection *connection, struct transfer *transfer,
                              struct call_options options)
{
    struct loop *loop = connection->loop;
    struct loop_timer limit = {0};
    loop_start_timer(loop, &limit, options.limit_ms);
    loop_watch(loop, &transfer->watch);
    bool has_seen_signal = false;
    const char *body = NULL;
    while (!body && !transfer->is_broken && limit.running) {
        if (loop_interrupted(loop) && !has_seen_signal && !transfer->output.length) {
            has_seen_signal = true;
            loop_start_timer(loop, &limit, MIN(options.limit_ms, LIMIT_AFTER_SIGNAL_MS));
            if (options.hangs_up)
                shutdown(connection->fd, SHUT_WR);
        }
        int64_t before_ms = clock_now_ms();
        loop_turn(loop);
        /* The time that we were stopped for is not the owner's delay. */
        if (!limit.running && loop_was_suspended_since(loop, before_ms))
            loop_start_timer(loop, &limit, options.limit_ms);
        body = find_whole_body(&transfer->input);
    }
    loop_unwatch(loop, &transfer->watch);
    loop_stop_timer(loop, &limit);
    return body;
}

struct response connection_call(struct connection *connection, struct call_options options)
{
    struct transfer transfer = {.watch = {.fd = connection->fd,
                                          .events = POLLOUT,
                                          .on_ready = on_socket,
                                          .context = &transfer},
                                .is_broken = connection->fd < 0};
    write_request(&transfer.output, options);
    const char *body = await_body(connection, &transfer, options);
    struct response response = {0};
    if (body)
        read_response(&response, transfer.input.data, body);
    else if (loop_interrupted(connection->loop))
        error_set(&response.error, "interrupted", "it was interrupted");
    else if (transfer.is_broken)
        error_set(&response.error, "gone", "the clvitals that was serving this command has ended");
    else
        error_set(&response.error, "no_answer", "the running clvitals has not answered in %.0f s",
                  (double)options.limit_ms / 1000);
    if (!body)
        connection_close(connection);
    buffer_free(&transfer.input);
    buffer_free(&transfer.output);
    return response;
}

void response_free(struct response *response)
{
    buffer_free(&response->text);
    cJSON_Delete(response->json);
    response->json = NULL;
}

void connection_close(struct connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    connection->fd = -1;
}

void path_add_escaped(struct buffer *path, const char *text)
{
    for (; *text; text++)
        buffer_printf(path, isalnum((unsigned char)*text) && isascii(*text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
}

void path_add_argument(struct buffer *path, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(path, "%c%s=", strchr(path->data, '?') ? '&' : '?', name);
    path_add_escaped(path, value);
}

/* A command's questions. */
#include "app/client.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/device.h"

#include <string.h>

enum {
    LARGEST_PAGE = 200
};

static struct buffer make_path(const char *route, const char *const *arguments)
{
    struct buffer path = {0};
    buffer_add(&path, route);
    for (; arguments[0]; arguments += 2)
        path_add_argument(&path, arguments[0], arguments[1]);
    return path;
}

/* A key of the query is the option of the same name, and the user knows it as that. */
static struct response get(struct client *client, struct buffer *path)
{
    struct response response = client_call(client, "GET", path->data, NULL);
    buffer_free(path);
    if (response.error.message[0] == '?')
        error_set(&response.error, response.error.code, "--%s", response.error.message + 1);
    return response;
}

struct response client_get(struct client *client, const char *route, const char *const *arguments)
{
    struct buffer path = make_path(route, arguments);
    return get(client, &path);
}

/* Moves a page's entries to the list. False once it has met the known one. */
static bool take_entries(cJSON *page, cJSON *list, const char *known, size_t *count)
{
    for (; page && page->child; ++*count) {
        if (known && strcmp(json_text(page->child, "id"), known) == 0)
            return false;
        cJSON_AddItemToArray(list, cJSON_DetachItemFromArray(page, 0));
    }
    return true;
}

struct response client_get_list(struct client *client, const char *route,
                                const char *const *arguments, size_t most, const char *known)
{
    const char *name = route + 1;
    struct response whole = {.status = 200, .json = cJSON_CreateObject()};
    cJSON *list = cJSON_AddArrayToObject(whole.json, name);
    char next[ID_SIZE] = "";
    size_t count = 0;
    do {
        /* Most often, the known entry is still the newest. */
        size_t size = known && !count ? 1 : MIN(most - count, LARGEST_PAGE);
        char limit[16];
        text_format(limit, sizeof limit, "%zu", size);
        struct buffer path = make_path(route, arguments);
        path_add_argument(&path, "limit", limit);
        path_add_argument(&path, "before", next[0] ? next : NULL);
        struct response page = get(client, &path);
        if (page.error.code) {
            response_free(&whole);
            return page;
        }
        json_copy_text(page.json, "next", next, sizeof next);
        if (!take_entries(json_member(page.json, name), list, known, &count))
            next[0] = '\0';
        response_free(&page);
    } while (next[0] && count < most);
    json_add_text(whole.json, "next", next);
    return whole;
}

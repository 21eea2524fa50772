/* clvitals top */
#include "app/follower.h"

#include "app/top_screen.h"
#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROUND_MS = 1000
};

struct top {
    struct follower follower;
    struct top_data data;
    struct top_screen screen;
    struct loop *loop;
    struct loop_watch keys;
    bool is_stale;
};

static void free_data(struct top_data *data)
{
    overview_free(&data->overview);
    response_free(&data->history);
    response_free(&data->jobs);
    response_free(&data->events);
}

/* These come from the history, and the cards are still shown while that fails. */
static void fetch_past(struct client *client, struct top_data *data)
{
    const char *device = client->invocation->device;
    char since[16];
    text_format(since, sizeof since, "%ds", top_screen_history_s());
    data->history = client_get(client, "/sensors/history",
                               (const char *const[]){"since", since, "device", device, NULL});
    data->jobs = client_call(client, "GET", "/jobs?state=running&results=false&limit=2", NULL);
    data->events =
        client_get(client, "/events", (const char *const[]){"limit", "30", "device", device, NULL});
}

/* What was fetched before stays, if this fails. */
static bool fetch(struct top *top)
{
    struct client *client = &top->follower.client;
    struct top_data data = {0};
    struct error error;
    if (!overview_fetch(&data.overview, client, &error)) {
        free_data(&data);
        follower_lose(&top->follower, &error);
        return false;
    }
    if (!client->invocation->json)
        fetch_past(client, &data);
    clock_format(clock_wall_ms(), data.time);
    free_data(&top->data);
    top->data = data;
    return true;
}

static void draw(struct top *top)
{
    top_screen_draw(&top->screen, &top->data, top->is_stale ? top->follower.error.message : NULL);
}

/* It quits by the signal, since that also ends a wait for a daemon that hangs. */
static void on_keys(void *context)
{
    struct top *top = context;
    struct pollfd terminal = {.fd = STDIN_FILENO};
    bool has_hung_up = poll(&terminal, 1, 0) > 0;
    if (has_hung_up || !top_screen_read_keys(&top->screen)) {
        loop_unwatch(top->loop, &top->keys);
        raise(SIGINT);
    } else {
        draw(top);
    }
}

/* Waits for the next round and fetches it. False once it is time to quit. */
static bool go_on(struct top *top, void (*on_wake)(void *context))
{
    struct loop_timer round = {0};
    loop_start_timer(top->loop, &round, ROUND_MS);
    while (round.running && !loop_interrupted(top->loop)) {
        loop_turn(top->loop);
        if (on_wake && round.running && !loop_interrupted(top->loop))
            on_wake(top);
    }
    loop_stop_timer(top->loop, &round);
    if (!loop_interrupted(top->loop))
        top->is_stale = !follower_renew(&top->follower) || !fetch(top);
    return !loop_interrupted(top->loop);
}

static int show_on_screen(struct top *top, const struct invocation *invocation)
{
    struct error error;
    if (!top_screen_open(&error))
        return command_fail(invocation, &error, EXIT_USAGE);
    top->keys = (struct loop_watch){
        .fd = STDIN_FILENO, .events = POLLIN, .on_ready = on_keys, .context = top};
    loop_watch(top->loop, &top->keys);
    fetch_past(&top->follower.client, &top->data);
    bool was_stale = false;
    do {
        /* A change of owner may have written to the terminal. */
        if (top->is_stale != was_stale)
            top_screen_spoil();
        was_stale = top->is_stale;
        draw(top);
    } while (go_on(top, on_keys)); /* a change of size wakes the loop, and is read as a key */
    loop_unwatch(top->loop, &top->keys);
    top_screen_close();
    return EXIT_SUCCESS;
}

static int show_as_json(struct top *top)
{
    do {
        cJSON *tree = top->is_stale ? cJSON_CreateObject() : overview_to_json(&top->data.overview);
        if (top->is_stale)
            cJSON_AddItemToObject(tree, "error", json_error(&top->follower.error));
        char *line = json_print(tree);
        puts(line);
        free(line);
    } while (fflush(stdout) == 0 && go_on(top, NULL));
    return EXIT_SUCCESS;
}

static int run_top(struct invocation *invocation)
{
    if (!invocation->json && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
        return command_refuse(
            invocation, "top needs a terminal; without one, use clvitals status, or top --json");
    struct top top = {.loop = invocation->loop};
    int status = EXIT_USAGE;
    if (!follower_start(&top.follower, invocation) ||
        !overview_fetch(&top.data.overview, &top.follower.client, &top.follower.error)) {
        command_fail(invocation, &top.follower.error, status);
    } else {
        clock_format(clock_wall_ms(), top.data.time);
        status = invocation->json ? show_as_json(&top) : show_on_screen(&top, invocation);
    }
    follower_end(&top.follower);
    free_data(&top.data);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch the cards live",
    .description = "Shows the readings with their recent history, the verdicts, the users and the "
                   "latest events, once a second, in a terminal of 80x24 or more. Tab plots "
                   "another reading, the arrows scroll, and q quits. With --json it prints what "
                   "status does, as one line each second.",
    .options =
        (const struct command_option[]){
            {"device", "D", "Show only these devices."},
            {0},
        },
    .example = "clvitals top",
    .run = run_top,
};

#include "base/child.h"

#include "base/mem.h"
#include "base/process.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_GRACE_MS = 700,
    WEDGED_AFTER_MS = 5000, /* freeing tens of gigabytes on a GPU takes seconds */
};

enum child_state {
    CHILD_RUNNING,
    CHILD_STOPPING,
    CHILD_KILLED,
    CHILD_WEDGED,
};

struct child {
    struct loop *loop;
    const struct child_handlers *handlers;
    void *context;
    enum child_state state;
    struct child_end end;
    struct loop_watch socket;
    struct loop_timer deadline;
    struct loop_reaper reaper;
    struct buffer input;
    struct buffer output;
};

static void kill_now(struct child *child)
{
    if (child->state >= CHILD_KILLED)
        return;
    child->state = CHILD_KILLED;
    if (!child->reaper.pid)
        return;
    /* The whole group, since a driver may have started a compiler. */
    kill(-child->reaper.pid, SIGKILL);
    kill(child->reaper.pid, SIGKILL);
    loop_start_timer(child->loop, &child->deadline, WEDGED_AFTER_MS);
}

static void on_deadline(void *context)
{
    struct child *child = context;
    if (child->state == CHILD_KILLED) {
        child->state = CHILD_WEDGED;
        child->handlers->on_wedged(child->context, &child->end);
        return;
    }
    if (child->state == CHILD_RUNNING) {
        child->end.timed_out = true;
        text_copy(child->end.reason, sizeof child->end.reason, "did not answer in time");
    }
    kill_now(child);
}

static void flush(struct child *child)
{
    ssize_t sent = send(child->socket.fd, buffer_text(&child->output), child->output.length,
                        MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0 || errno != EAGAIN)
        buffer_drop(&child->output, sent >= 0 ? (size_t)sent : child->output.length);
    child->socket.events = child->output.length ? POLLIN | POLLOUT : POLLIN;
}

/* Reads once and passes on the whole messages. False if there was nothing to read. */
static bool receive(struct child *child)
{
    long length = message_fill(&child->input, child->socket.fd);
    if (length == 0 || (length < 0 && errno != EAGAIN))
        loop_unwatch(child->loop, &child->socket);
    while (child->state == CHILD_RUNNING) {
        struct error error;
        cJSON *message = message_take(&child->input, &error);
        if (message && !child->handlers->on_message(child->context, message))
            error_set(&error, "unknown_message", "its type, '%.40s', is unknown",
                      json_text(message, "type"));
        if (error.code) {
            text_format(child->end.reason, sizeof child->end.reason, "sent a bad message (%s)",
                        error.message);
            kill_now(child);
        }
        if (!message)
            break;
        cJSON_Delete(message);
    }
    if (child->state != CHILD_RUNNING)
        buffer_free(&child->input);
    return length > 0;
}

static void on_socket(void *context)
{
    struct child *child = context;
    if (child->output.length)
        flush(child);
    receive(child);
}

static void release(struct child *child)
{
    loop_unwatch(child->loop, &child->socket);
    loop_stop_timer(child->loop, &child->deadline);
    close(child->socket.fd);
    buffer_free(&child->input);
    buffer_free(&child->output);
    free(child);
}

static void on_reaped(void *context)
{
    struct child *child = context;
    int status = child->reaper.status;
    child->reaper.pid = 0; /* the number may be another process's from now on */
    while (child->state == CHILD_RUNNING && receive(child))
        ;
    struct child_end *end = &child->end;
    end->killed_by_others = child->state == CHILD_RUNNING && WIFSIGNALED(status) &&
                            (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    child->state = CHILD_KILLED;
    if (!end->reason[0] && WIFSIGNALED(status))
        text_format(end->reason, sizeof end->reason, "was killed by signal %d (%s)",
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (!end->reason[0])
        text_format(end->reason, sizeof end->reason, "exited with status %d", WEXITSTATUS(status));
    child->handlers->on_exit(child->context, end);
    release(child);
}

/* Our environment with the variables put over it. The caller frees the array alone. */
static char **merge_environment(char *const *variables)
{
    size_t own = 0;
    size_t count = 0;
    while (environ[own])
        own++;
    while (variables && variables[count])
        count++;
    char **merged = mem_alloc((own + count + 1) * sizeof *merged);
    size_t length = 0;
    for (; length < count; length++)
        merged[length] = variables[length];
    for (size_t i = 0; i < own; i++) {
        bool replaced = false;
        for (size_t j = 0; j < count; j++)
            replaced |= strncmp(environ[i], variables[j], strcspn(variables[j], "=") + 1) == 0;
        if (!replaced)
            merged[length++] = environ[i];
    }
    return merged;
}

static int spawn(pid_t *pid, const char *role, char *const *variables, int socket)
{
    char **environment = merge_environment(variables);
    char *arguments[] = {"clvitals", (char *)role, NULL};
    int failure = process_start(&(struct process_options){.program = OWN_PROGRAM,
                                                          .arguments = arguments,
                                                          .environment = environment,
                                                          .fd = socket,
                                                          .as_fd = MESSAGE_FD},
                                pid);
    free(environment);
    return failure;
}

struct child *child_spawn(struct loop *loop, const char *role, char *const *variables,
                          const struct child_handlers *handlers, void *context, struct error *error)
{
    int ends[2];
    pid_t pid = 0;
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!failure) {
        failure = spawn(&pid, role, variables, ends[1]);
        close(ends[1]);
        if (failure)
            close(ends[0]);
    }
    if (failure) {
        error_set(error, "spawn_failed", "could not be started (%s)", strerror(failure));
        return NULL;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    struct child *child = mem_alloc(sizeof *child);
    *child = (struct child){
        .loop = loop,
        .handlers = handlers,
        .context = context,
        .socket = {.fd = ends[0], .events = POLLIN, .on_ready = on_socket, .context = child},
        .deadline = {.on_due = on_deadline, .context = child},
        .reaper = {.pid = pid, .on_exit = on_reaped, .context = child},
    };
    loop_watch(loop, &child->socket);
    loop_reap(loop, &child->reaper);
    return child;
}

void child_hand_over(struct child *child, const struct child_handlers *handlers, void *context)
{
    child->handlers = handlers;
    child->context = context;
}

void child_send(struct child *child, cJSON *message)
{
    message_put(&child->output, message);
    flush(child);
}

void child_set_deadline(struct child *child, int64_t timeout_ms)
{
    if (child->state == CHILD_RUNNING)
        loop_start_timer(child->loop, &child->deadline, timeout_ms);
}

void child_clear_deadline(struct child *child)
{
    if (child->state == CHILD_RUNNING)
        loop_stop_timer(child->loop, &child->deadline);
}

void child_stop(struct child *child)
{
    if (child->state != CHILD_RUNNING)
        return;
    child->state = CHILD_STOPPING;
    child->end.asked = true;
    shutdown(child->socket.fd, SHUT_WR);
    loop_start_timer(child->loop, &child->deadline, STOP_GRACE_MS);
}

void child_kill(struct child *child)
{
    child_stop(child);
    kill_now(child);
}

bool child_is_ending(const struct child *child)
{
    return child->state != CHILD_RUNNING;
}

bool child_is_wedged(const struct child *child)
{
    return child->state == CHILD_WEDGED;
}

int child_pid(const struct child *child)
{
    return child->reaper.pid;
}

void child_abandon(struct child *child)
{
    kill_now(child);
    loop_abandon(child->loop, &child->reaper);
    release(child);
}

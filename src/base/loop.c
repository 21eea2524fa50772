#include "base/loop.h"

#include "base/clock.h"
#include "base/mem.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SUSPENDED_AFTER_MS = 1000 /* a timer that is this late was not merely delayed */
};

struct loop {
    struct loop_watch *watches;
    struct loop_timer *timers; /* soonest first */
    struct loop_reaper *reapers;
    struct loop_watch signals;
    struct pollfd *polled;
    size_t polled_capacity;
    sigset_t caught;
    bool interrupted;
    bool hung_up;
    int64_t resumed_ms;
};

/* Takes a node out of a singly linked list, if it is in it. */
#define UNLINK(head, node)                                                                         \
    for (__typeof__(node) *link = &(head); *link; link = &(*link)->next)                           \
        if (*link == (node)) {                                                                     \
            *link = (node)->next;                                                                  \
            break;                                                                                 \
        }

static void reap_children(struct loop *loop)
{
    for (struct loop_reaper *reaper = loop->reapers; reaper;) {
        if (waitpid(reaper->pid, &reaper->status, WNOHANG) != reaper->pid) {
            reaper = reaper->next;
            continue;
        }
        loop_abandon(loop, reaper);
        reaper->on_exit(reaper->context);
        reaper = loop->reapers; /* the callback may have changed the list */
    }
}

static void on_signal(void *context)
{
    struct loop *loop = context;
    struct signalfd_siginfo info;
    while (read(loop->signals.fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCONT)
            loop->resumed_ms = clock_now_ms();
        else if (info.ssi_signo == SIGHUP)
            loop->hung_up = true;
        else if (info.ssi_signo != SIGCHLD)
            loop->interrupted = true;
    }
    reap_children(loop);
}

struct loop *loop_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file that cannot grow is an error to report */
    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, exit statuses would be lost */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCONT);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    struct loop *loop = mem_alloc(sizeof *loop);
    loop->caught = signals;
    loop->signals = (struct loop_watch){.fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
                                        .events = POLLIN,
                                        .on_ready = on_signal,
                                        .context = loop};
    loop_watch(loop, &loop->signals);
    return loop;
}

void loop_free(struct loop *loop)
{
    close(loop->signals.fd);
    free(loop->polled);
    free(loop);
}

void loop_watch(struct loop *loop, struct loop_watch *watch)
{
    watch->ready = 0;
    watch->next = loop->watches;
    loop->watches = watch;
}

void loop_unwatch(struct loop *loop, struct loop_watch *watch)
{
    UNLINK(loop->watches, watch)
}

void loop_start_timer(struct loop *loop, struct loop_timer *timer, int64_t delay_ms)
{
    loop_stop_timer(loop, timer);
    timer->running = true;
    timer->due_ms = clock_now_ms() + delay_ms;
    struct loop_timer **link = &loop->timers;
    while (*link && (*link)->due_ms <= timer->due_ms)
        link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

void loop_stop_timer(struct loop *loop, struct loop_timer *timer)
{
    if (!timer->running)
        return;
    timer->running = false;
    UNLINK(loop->timers, timer)
}

void loop_reap(struct loop *loop, struct loop_reaper *reaper)
{
    reaper->next = loop->reapers;
    loop->reapers = reaper;
}

void loop_abandon(struct loop *loop, struct loop_reaper *reaper)
{
    UNLINK(loop->reapers, reaper)
}

static void wait_for_events(struct loop *loop)
{
    size_t count = 0;
    for (struct loop_watch *watch = loop->watches; watch; watch = watch->next) {
        if (count == loop->polled_capacity) {
            loop->polled_capacity = count * 2 + 8;
            loop->polled = mem_resize(loop->polled, loop->polled_capacity, sizeof *loop->polled);
        }
        loop->polled[count++] = (struct pollfd){.fd = watch->fd, .events = watch->events};
    }
    int64_t timeout_ms = loop->timers ? MAX(loop->timers->due_ms - clock_now_ms(), 0) : -1;
    poll(loop->polled, count, (int)MIN(timeout_ms, INT_MAX));
    count = 0;
    for (struct loop_watch *watch = loop->watches; watch; watch = watch->next)
        watch->ready = loop->polled[count++].revents;
}

void loop_turn(struct loop *loop)
{
    wait_for_events(loop);
    if (loop->timers && clock_now_ms() - loop->timers->due_ms > SUSPENDED_AFTER_MS)
        loop->resumed_ms = clock_now_ms();
    for (struct loop_watch *watch = loop->watches; watch;) {
        if (!watch->ready) {
            watch = watch->next;
            continue;
        }
        watch->ready = 0;
        watch->on_ready(watch->context);
        watch = loop->watches; /* the callback may have changed the list */
    }
    /* A timer that keeps restarting itself with no delay must not starve the descriptors. */
    int64_t now_ms = clock_now_ms();
    for (int fired = 0; fired < 64 && loop->timers && loop->timers->due_ms <= now_ms; fired++) {
        struct loop_timer *timer = loop->timers;
        loop_stop_timer(loop, timer);
        if (timer->on_due)
            timer->on_due(timer->context);
    }
}

void loop_sleep(struct loop *loop, int64_t duration_ms)
{
    struct loop_timer timer = {0};
    loop_start_timer(loop, &timer, duration_ms);
    while (timer.running)
        loop_turn(loop);
}

bool loop_interrupted(const struct loop *loop)
{
    return loop->interrupted;
}

void loop_catch_hangups(struct loop *loop)
{
    sigaddset(&loop->caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &loop->caught, NULL);
    signalfd(loop->signals.fd, &loop->caught, 0);
}

bool loop_take_hangup(struct loop *loop)
{
    bool hung_up = loop->hung_up;
    loop->hung_up = false;
    return hung_up;
}

bool loop_was_suspended_since(const struct loop *loop, int64_t since_ms)
{
    return loop->resumed_ms >= since_ms;
}

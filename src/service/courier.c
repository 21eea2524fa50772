#include "service/courier.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wordexp.h>

enum {
    TRIES = 5,
    FIRST_WAIT_S = 1,
    WAIT_FACTOR = 4,
};

static bool split(const char *command, wordexp_t *words)
{
    if (wordexp(command, words, WRDE_NOCMD | WRDE_UNDEF) != 0)
        return false;
    if (words->we_wordc)
        return true;
    wordfree(words);
    return false;
}

bool courier_can_run(const char *command)
{
    wordexp_t words;
    if (!split(command, &words))
        return false;
    wordfree(&words);
    return true;
}

/* SIGCHLD must be blocked. False if the process is still running at the deadline. */
static bool await_exit(pid_t pid, int64_t timeout_ms, int *status)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int64_t end_ms = clock_now_ms() + timeout_ms;
    for (int64_t left_ms = timeout_ms; left_ms > 0; left_ms = end_ms - clock_now_ms()) {
        sigtimedwait(
            &signals, NULL,
            &(struct timespec){.tv_sec = left_ms / 1000, .tv_nsec = left_ms % 1000 * 1000000});
        /* This also reaps the commands that were killed earlier. */
        for (pid_t ended = 0; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == pid)
                return true;
    }
    return false;
}

static bool run_once(char *const *words, const char *line, int64_t timeout_ms, struct error *error)
{
    /* A file and not a pipe, so that it makes no difference whether the command reads it. */
    int input = memfd_create("event", MFD_CLOEXEC);
    pid_t pid = 0;
    int failure = input < 0 || pwrite(input, line, strlen(line), 0) < 0
                      ? errno
                      : process_start(&(struct process_options){.program = words[0],
                                                                .arguments = words,
                                                                .environment = environ,
                                                                .fd = input,
                                                                .as_fd = STDIN_FILENO},
                                      &pid);
    close(input);
    if (!pid || failure)
        return FAIL(error, "spawn_failed", "could not be started (%s)", strerror(failure));
    int status = 0;
    if (!await_exit(pid, timeout_ms, &status)) {
        kill(-pid, SIGKILL);
        return FAIL(error, "timed_out", "was killed at events.timeout");
    }
    if (WIFSIGNALED(status))
        return FAIL(error, "failed", "was killed by signal %d", WTERMSIG(status));
    return status == 0 || FAIL(error, "failed", "exited with status %d", WEXITSTATUS(status));
}

static bool deliver(char *const *words, const char *line, int64_t timeout_ms)
{
    unsigned wait_s = FIRST_WAIT_S;
    struct error error;
    for (int try = 1; !run_once(words, line, timeout_ms, &error); try++) {
        if (try == TRIES) {
            log_line("events.command %s %s; giving up on %s", words[0], error.message, line);
            return false;
        }
        log_line("events.command %s %s; trying again in %u s", words[0], error.message, wait_s);
        sleep(wait_s);
        wait_s *= WAIT_FACTOR;
    }
    return true;
}

static bool has_owner_left(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0 && (input.revents & POLLHUP);
}

int courier_main(const char *timeout_ms, const char *command)
{
    prctl(PR_SET_NAME, "clv-courier");
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    /* Its log may be a terminal on which it is in the background, or a pipe that has been closed.
     */
    sigaddset(&signals, SIGTTOU);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    wordexp_t words;
    if (!split(command, &words))
        return EXIT_FAILURE;
    char *line = NULL;
    size_t size = 0;
    bool goes_on = true;
    /* With no owner, it does not stay for hours on behalf of a command that only fails. */
    while (goes_on && getline(&line, &size, stdin) > 0)
        goes_on = deliver(words.we_wordv, line, strtoll(timeout_ms, NULL, 10)) || !has_owner_left();
    free(line);
    wordfree(&words);
    return goes_on ? EXIT_SUCCESS : EXIT_FAILURE;
}

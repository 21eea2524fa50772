#include "base/parent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

void parent_take_role(const char *role)
{
    char name[16];
    snprintf(name, sizeof name, "clv-%s", role);
    prctl(PR_SET_NAME, name);
}

bool parent_attach(const char *role)
{
    parent_take_role(role);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* What a driver spawns (a linker, say) must not inherit the socket. */
    fcntl(MESSAGE_FD, F_SETFD, FD_CLOEXEC);
    struct ucred creator;
    socklen_t size = sizeof creator;
    return getsockopt(MESSAGE_FD, SOL_SOCKET, SO_PEERCRED, &creator, &size) == 0 &&
           creator.pid == getppid();
}

void parent_send(cJSON *message)
{
    struct buffer output = {0};
    message_put(&output, message);
    while (output.length) {
        ssize_t sent = send(MESSAGE_FD, output.data, output.length, MSG_NOSIGNAL);
        if (sent > 0)
            buffer_drop(&output, (size_t)sent);
        else if (errno != EINTR)
            parent_leave();
    }
    buffer_free(&output);
}

cJSON *parent_receive(struct buffer *input, int timeout_ms, bool *closed)
{
    for (;;) {
        struct error error;
        cJSON *message = message_take(input, &error);
        if (message)
            return message;
        if (error.code)
            break;
        int ready = poll(&(struct pollfd){.fd = MESSAGE_FD, .events = POLLIN}, 1, timeout_ms);
        if (ready == 0)
            return NULL;
        if (ready > 0 && message_fill(input, MESSAGE_FD) <= 0)
            break;
    }
    *closed = true;
    return NULL;
}

_Noreturn void parent_leave(void)
{
    _exit(0);
}

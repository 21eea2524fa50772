#include "app/private_owner.h"

#include "app/ownership.h"
#include "app/setup.h"
#include "base/log.h"
#include "base/mem.h"
#include "http/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* It goes on answering while the last of its work is stored, which may take a migration. */
static void run_until_unwanted(struct loop *loop, struct service *service,
                               const struct server *server)
{
    bool is_storing = false;
    uint64_t ticket = 0;
    while (!loop_interrupted(loop)) {
        bool is_wanted = server_local_client_count(server) || service_is_diagnosing(service);
        if (!is_wanted && !is_storing)
            ticket = service_flush(service);
        is_storing = !is_wanted;
        if (is_storing && service_is_stored(service, ticket))
            return;
        loop_turn(loop);
    }
}

static void run(const struct settings *settings, catalogue_entry *catalogue, int lock, int client)
{
    struct loop *loop = loop_new();
    cJSON *setup = setup_describe(settings);
    struct server_options options = {
        .tcp_socket = -1,
        .local_socket = lock < 0 ? -1 : ownership_listen(settings->state_stem, OWNER_PRIVATE),
        .setup = setup};
    struct service *service = service_start(loop, settings, catalogue);
    struct error error;
    struct server *server = server_start(service, &options, &error);
    if (server) {
        server_add_local_client(server, client);
        run_until_unwanted(loop, service, server);
    } else {
        log_line("%s", error.message);
    }
    service_stop(service);
    if (server)
        server_stop(server);
    service_free(service);
    ownership_give_up(settings->state_stem, lock);
    cJSON_Delete(setup);
    loop_free(loop);
}

/* Leaves the command's terminal, and closes all that came from it but the two descriptors. */
static void detach(int log, int lock, int client)
{
    setsid();
    prctl(PR_SET_NAME, "clv-owner");
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    int last = MAX(lock, client);
    for (int fd = STDERR_FILENO + 1; fd < last; fd++)
        if (fd != lock && fd != client)
            close(fd);
    closefrom(last + 1);
}

bool private_owner_start(const struct settings *settings, catalogue_entry *catalogue, int lock,
                         struct private_owner *owner, struct error *error)
{
    int ends[2] = {-1, -1};
    int log = memfd_create("clvitals-log", MFD_CLOEXEC);
    bool is_prepared =
        log >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0;
    fflush(NULL);
    pid_t pid = is_prepared ? fork() : -1;
    if (pid == 0) {
        detach(log, lock, ends[1]);
        run(settings, catalogue, lock, ends[1]);
        exit(EXIT_SUCCESS);
    }
    if (pid < 0) {
        error_set(error, "spawn_failed", "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        close(log);
    }
    close(ends[1]);
    close(lock);
    if (pid > 0)
        *owner = (struct private_owner){.connection = ends[0], .log = log};
    return pid > 0;
}

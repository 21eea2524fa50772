#include "app/ownership.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static void close_keeping_errno(int fd)
{
    int reason = errno;
    close(fd);
    errno = reason;
}

enum ownership ownership_take(const char *stem, int *lock)
{
    char *path = text_join(stem, ".lock");
    /* Whoever could open it could hold it, and so keep the daemon from starting. */
    file_create_for_directory_owner(path, 0600);
    *lock = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    if (*lock < 0)
        return OWNERSHIP_IMPOSSIBLE;
    if (flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return OWNERSHIP_TAKEN;
    close_keeping_errno(*lock);
    *lock = -1;
    return errno == EWOULDBLOCK ? OWNERSHIP_OTHERS : OWNERSHIP_IMPOSSIBLE;
}

/* A socket's address has room for 107 bytes, which a directory's path may exceed. So the address
 * goes through a descriptor of the directory. */
static int open_socket(const char *stem, bool listens)
{
    char *copy = mem_strdup(stem);
    int directory = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (directory < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s.sock", directory,
             strrchr(stem, '/'));
    const struct sockaddr *any = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_open =
        fd >= 0 && (listens ? bind(fd, any, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                            : connect(fd, any, sizeof address) == 0);
    close_keeping_errno(directory);
    if (fd >= 0 && !is_open)
        close_keeping_errno(fd);
    return is_open ? fd : -1;
}

static void remove_socket(const char *stem)
{
    char *path = text_join(stem, ".sock");
    unlink(path);
    free(path);
}

int ownership_listen(const char *stem, enum owner_kind kind)
{
    remove_socket(stem);
    mode_t old_mask = umask(kind == OWNER_DAEMON ? 0111 : 0177);
    int fd = open_socket(stem, true);
    umask(old_mask);
    return fd;
}

int ownership_connect(const char *stem)
{
    return open_socket(stem, false);
}

void ownership_give_up(const char *stem, int lock)
{
    if (lock < 0)
        return;
    remove_socket(stem);
    close(lock);
}

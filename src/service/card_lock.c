#include "service/card_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int keep_if_locked(int fd, bool locked)
{
    if (locked)
        return fd;
    bool taken = errno == EWOULDBLOCK || errno == EADDRINUSE;
    close(fd);
    return taken ? LOCK_TAKEN : LOCK_NONE;
}

/* Nothing listens or connects: only one socket can have the name. */
static int lock_by_name(const char *sysfs_root, const struct device *device)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "clvitals %s %s",
             device_card(device)->id, sysfs_root);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd < 0 ? LOCK_NONE
                  : keep_if_locked(fd, bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
}

int card_lock_take(const char *sysfs_root, const struct device *device)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%s", sysfs_root, device->pci_address);
    int fd = device->pci_address[0] ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return fd < 0 ? lock_by_name(sysfs_root, device)
                  : keep_if_locked(fd, flock(fd, LOCK_EX | LOCK_NB) == 0);
}

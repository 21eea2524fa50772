#include "sensors/kernel_log.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "sensors/kernel_line.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    RECORD_BYTES = 8192, /* /dev/kmsg refuses a read that has no room for a whole record */
    TURN_BYTES = 256 << 10,
    KMSG_MAJOR = 1,
    KMSG_MINOR = 11,
};

const char kernel_log_name[] = "kernel_log";
const char kernel_log_hint[] =
    "Without it, Xids from before clvitals started, SXids, and AMD's and Intel's resets go unseen. "
    "Run the shipped systemd unit, or run as root; a container needs /dev/kmsg and CAP_SYSLOG. To "
    "do without it, set sensors.kernel_log to nothing.";

static bool is_kmsg(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(KMSG_MAJOR, KMSG_MINOR);
}

/* The kernel checks privilege only when the log is opened, so systemd opens it for the service. */
static int open_log(const char *path)
{
    if (strcmp(path, "/dev/kmsg") != 0 || !is_kmsg(STDIN_FILENO))
        return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK) != 0)
        return -1;
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static void fail(struct kernel_log *log, const char *reason)
{
    text_format(log->trouble, sizeof log->trouble, "%s cannot be read: %s", log->path, reason);
    kernel_log_close(log);
}

void kernel_log_open(struct kernel_log *log)
{
    if (log->is_open)
        return;
    struct stat status;
    log->fd = open_log(log->path);
    log->is_open = log->fd >= 0;
    log->trouble[0] = '\0';
    if (!log->is_open || fstat(log->fd, &status) != 0)
        fail(log, strerror(errno));
    /* Containers put /dev/null there, which would pass for a log with nothing to report. */
    else if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode) && !is_kmsg(log->fd))
        fail(log, "it is neither the kernel's log, a file nor a FIFO");
}

static void take_line(struct kernel_log *log, const char *line)
{
    struct gpu_event event;
    struct kernel_stamp stamp;
    char pci_address[PCI_ADDRESS_SIZE];
    char uuid[UUID_SIZE];
    log->line_count++;
    if (kernel_line_parse_uuid(line, pci_address, uuid))
        logged_cards_introduce(&log->cards, pci_address, uuid);
    if (!kernel_line_parse(line, log->show_processes, &event, &stamp))
        return;
    if (event.kind == GPU_EVENT_XID)
        logged_cards_add_xid(&log->cards, &event);
    event.is_backlog = !log->caught_up;
    event.log_sequence = stamp.sequence ? stamp.sequence : log->line_count;
    event.wall_ms = clock_wall_ms();
    /* The log's clock drifts from ours, so it dates only the lines that were there at the start. */
    if (event.is_backlog && stamp.uptime_ms >= 0)
        event.wall_ms -= MAX(clock_now_ms() - stamp.uptime_ms, 0);
    log->on_event(log->context, &event);
}

static void take_bytes(struct kernel_log *log, const char *bytes, size_t length)
{
    struct buffer *line = &log->partial_line;
    while (length) {
        const char *end = memchr(bytes, '\n', length);
        size_t part = end ? (size_t)(end - bytes) : length;
        buffer_append(line, bytes, MIN(part, RECORD_BYTES - line->length));
        if (!end)
            return;
        take_line(log, buffer_text(line));
        buffer_drop(line, line->length);
        bytes += part + 1;
        length -= part + 1;
    }
}

/* A file that was emptied in place, as by logrotate, is followed from its new start. */
static void rewind_if_cut(struct kernel_log *log)
{
    struct stat status;
    if (fstat(log->fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size < lseek(log->fd, 0, SEEK_CUR)) {
        lseek(log->fd, 0, SEEK_SET);
        logged_cards_free(&log->cards);
    }
}

bool kernel_log_read(struct kernel_log *log)
{
    if (!log->is_open)
        return false;
    rewind_if_cut(log);
    for (size_t total = 0; total < TURN_BYTES;) {
        char bytes[RECORD_BYTES];
        ssize_t length = read(log->fd, bytes, sizeof bytes);
        if (length > 0) {
            take_bytes(log, bytes, (size_t)length);
            total += (size_t)length;
        } else if (length == 0 || errno == EAGAIN) {
            log->caught_up = true;
            return false;
        } else if (errno == EPIPE) {
            /* Records were overwritten before we read them, and one may have named a new card. */
            logged_cards_free(&log->cards);
        } else {
            fail(log, strerror(errno));
            return false;
        }
    }
    return true;
}

void kernel_log_close(struct kernel_log *log)
{
    if (log->is_open)
        close(log->fd);
    log->is_open = false;
    buffer_free(&log->partial_line);
    logged_cards_free(&log->cards);
}

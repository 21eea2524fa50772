/* A clock for LD_PRELOAD. Once a thread has called fake_clock_advance(), its monotonic time moves
 * only by such calls, so that the fake driver's devices have an exact speed on any machine.
 * The wall clock is shifted by as many days as the file FAKE_DAYS_AHEAD has bytes. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Thread_local int64_t now_ns;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *out)
{
    const char *shift_path = clock == CLOCK_REALTIME ? getenv("FAKE_DAYS_AHEAD") : NULL;
    struct stat shift;
    if (shift_path && stat(shift_path, &shift) == 0) {
        syscall(SYS_clock_gettime, clock, out);
        out->tv_sec += shift.st_size * 86400;
        return 0;
    }
    if (clock != CLOCK_MONOTONIC || !now_ns)
        return (int)syscall(SYS_clock_gettime, clock, out);
    now_ns++;
    *out = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

void fake_clock_advance(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    now_ns = now.tv_sec * 1000000000 + now.tv_nsec + (int64_t)(seconds * 1e9);
}

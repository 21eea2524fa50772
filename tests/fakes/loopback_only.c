/* Preloaded into a browser, it refuses every connection but to loopback. No switch stops all of a
 * browser's own: Chromium, for one, connects a socket to a public address to see if it has IPv6. */
#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdbool.h>

static bool is_elsewhere(const struct sockaddr *address)
{
    if (address && address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) != INADDR_LOOPBACK;
    if (address && address->sa_family == AF_INET6)
        return !IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return false;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    if (is_elsewhere(address.__sockaddr__)) {
        errno = ENETUNREACH;
        return -1;
    }
    return ((__typeof__(connect) *)dlsym(RTLD_NEXT, "connect"))(socket, address, length);
}

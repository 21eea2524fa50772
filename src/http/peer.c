#include "http/peer.h"

#include "base/mem.h"
#include "base/text.h"

#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_GROUPS = 65536
};

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    struct sockaddr_storage storage;
};

bool peer_is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return address->sa_family == AF_INET6 &&
           (IN6_IS_ADDR_LOOPBACK(six) || (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == 127));
}

static void copy_endpoint(const union address *address, __be32 host[4], __be16 *port)
{
    if (address->any.sa_family == AF_INET) {
        host[0] = address->four.sin_addr.s_addr;
        *port = address->four.sin_port;
    } else {
        memcpy(host, &address->six.sin6_addr, sizeof address->six.sin6_addr);
        *port = address->six.sin6_port;
    }
}

/* Asks the kernel who owns the socket at the other end, as in sock_diag(7). */
static bool find_tcp_owner(const union address *ours, const union address *theirs, uid_t *uid)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } question = {.head = {.nlmsg_len = sizeof question,
                           .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                           .nlmsg_flags = NLM_F_REQUEST},
                  .body = {.sdiag_family = (__u8)ours->any.sa_family,
                           .sdiag_protocol = IPPROTO_TCP,
                           .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    copy_endpoint(theirs, question.body.id.idiag_src, &question.body.id.idiag_sport);
    copy_endpoint(ours, question.body.id.idiag_dst, &question.body.id.idiag_dport);
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } answer = {0};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return false;
    bool answered = send(fd, &question, sizeof question, 0) == sizeof question &&
                    recv(fd, &answer, sizeof answer, 0) == sizeof answer;
    close(fd);
    *uid = answer.body.idiag_uid;
    /* A socket that its process has closed has no inode, and is reported as root's. If it has gone
     * altogether, the kernel answers with whatever listens on its port. */
    return answered && answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_inode &&
           answer.body.idiag_state != TCP_LISTEN;
}

static bool is_in_our_group(const struct passwd *user)
{
    int count = MOST_GROUPS;
    gid_t *groups = mem_alloc(MOST_GROUPS * sizeof *groups);
    bool found = false;
    if (getgrouplist(user->pw_name, user->pw_gid, groups, &count) >= 0)
        for (int i = 0; i < count; i++)
            found |= groups[i] == getegid();
    free(groups);
    return found;
}

static struct peer describe_user(uid_t uid)
{
    const struct passwd *user = getpwuid(uid);
    struct peer peer = {.is_operator = uid == 0 || uid == geteuid()};
    if (!user) {
        text_format(peer.name, sizeof peer.name, "uid %u", uid);
        return peer;
    }
    text_copy(peer.name, sizeof peer.name, user->pw_name);
    peer.is_operator = peer.is_operator || is_in_our_group(user);
    return peer;
}

struct peer peer_identify(int fd)
{
    union address ours = {0};
    union address theirs = {0};
    getsockname(fd, &ours.any, &(socklen_t){sizeof ours});
    getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs});
    struct ucred credentials = {0};
    bool is_known =
        ours.any.sa_family == AF_UNIX
            ? getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials,
                         &(socklen_t){sizeof credentials}) == 0
            : peer_is_loopback(&theirs.any) && find_tcp_owner(&ours, &theirs, &credentials.uid);
    return is_known ? describe_user(credentials.uid) : (struct peer){0};
}

#include "http/access.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MIN_TOKEN_LENGTH = 16
};

static bool read_token(struct access *access, const char *path, struct error *error)
{
    char text[4 * TOKEN_SIZE];
    if (!file_read(NULL, path, text, sizeof text))
        return FAIL(error, "bad_token", "http.token_file: cannot read %s: %s", path,
                    strerror(errno));
    const char *token = text_trim((char *)text_skip_bom(text));
    size_t length = 0;
    while (isgraph((unsigned char)token[length]))
        length++;
    if (token[length] || length < MIN_TOKEN_LENGTH || length >= TOKEN_SIZE)
        return FAIL(error, "bad_token",
                    "http.token_file: %s must hold one word of %d to %d printable ASCII characters",
                    path, MIN_TOKEN_LENGTH, TOKEN_SIZE - 1);
    memcpy(access->token, token, length);
    return true;
}

bool access_init(struct access *access, const char *token_file, const char *origins,
                 struct error *error)
{
    *access = (struct access){.origins = mem_strdup(origins)};
    return !token_file[0] || read_token(access, token_file, error);
}

void access_free(struct access *access)
{
    free(access->origins);
}

bool access_allows_origin(const struct access *access, const char *origin)
{
    return text_has_word(access->origins, origin);
}

/* It takes as long for a near miss as for a wild one. */
static bool has_token(const struct access *access, const char *authorization)
{
    if (!authorization || strncasecmp(authorization, "Bearer ", 7) != 0)
        return false;
    const char *sent = authorization + 7 + strspn(authorization + 7, " ");
    size_t length = strlen(sent);
    while (length && isspace((unsigned char)sent[length - 1]))
        length--;
    unsigned difference = 0;
    for (size_t i = 0; i < TOKEN_SIZE; i++)
        difference |= (unsigned char)access->token[i] ^ (i < length ? (unsigned char)sent[i] : 0U);
    return difference == 0;
}

/* A name that a stranger's DNS could point here (rebinding) is not loopback. */
static bool is_loopback_host(const char *host)
{
    char name[64];
    size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (length > strlen(host) || length >= sizeof name)
        return false;
    const char *port = host + length;
    if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")]))
        return false;
    text_format(name, sizeof name, "%.*s", (int)length, host);
    struct in_addr address;
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool is_own_origin(const struct access *access, const char *origin, const char *host)
{
    const char *scheme = access->secure ? "https://" : "http://";
    return text_starts_with(origin, scheme) && strcasecmp(origin + strlen(scheme), host) == 0;
}

static const char remedy[] = "set http.token_file and send the token";

/* Whether a request over TCP surely comes from a program on this machine, or from our own page. */
static bool is_from_here(const struct access *access, const struct caller *caller,
                         struct error *error)
{
    if (!caller->from_loopback)
        return FAIL(error, "forbidden", "a write must come from loopback; or %s", remedy);
    if (!caller->host || !is_loopback_host(caller->host))
        return FAIL(error, "forbidden",
                    "Host: a write must name localhost, 127.0.0.1 or [::1]; or %s", remedy);
    if (caller->forwarding_header)
        return FAIL(error, "forbidden", "%s: a write must not come through a proxy; or %s",
                    caller->forwarding_header, remedy);
    if (caller->origin && !is_own_origin(access, caller->origin, caller->host) &&
        !access_allows_origin(access, caller->origin))
        return FAIL(error, "forbidden", "Origin: '%.100s' is not in http.allowed_origins",
                    caller->origin);
    return true;
}

bool access_allows(const struct access *access, const struct caller *caller,
                   enum privilege privilege, struct error *error)
{
    if (privilege == PRIVILEGE_READ)
        return true;
    if (!caller->from_socket && access->token[0])
        return has_token(access, caller->authorization) ||
               FAIL(error, "unauthorized",
                    "Authorization: a write needs 'Bearer' and the token in http.token_file");
    if (!caller->from_socket && !is_from_here(access, caller, error))
        return false;
    if (!caller->from_socket && privilege == PRIVILEGE_FORCE)
        return FAIL(error, "forbidden",
                    "force: over HTTP it needs the token; set http.token_file, or use `clvitals "
                    "bench --force`");
    return privilege == PRIVILEGE_RUN || caller->is_operator ||
           FAIL(error, "forbidden", "this is for root, and for the daemon's user and group; %s%s",
                caller->from_socket ? "use sudo" : "use sudo, or ",
                caller->from_socket ? "" : remedy);
}

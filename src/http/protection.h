/* The token, the allowed origins and the certificate, as the settings name them. */
#pragma once

#include "http/access.h"
#include "http/tls.h"
#include "service/settings.h"

/* What stands between the TCP port and its clients. Zeroed, it is plain HTTP with no token. */
struct protection {
    struct access access;
    struct tls tls;
};

/* Even after a failure, the caller frees it. */
bool protection_read(struct protection *protection, const struct settings *settings,
                     struct error *error);
void protection_free(struct protection *protection);

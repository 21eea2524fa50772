/* The certificate and key for HTTPS. */
#pragma once

#include "base/error.h"

/* PEM text, owned; both NULL for plain HTTP. */
struct tls {
    char *certificate;
    char *key;
};

/* Both paths are "", or neither is. */
bool tls_read(struct tls *tls, const char *certificate_file, const char *key_file,
              struct error *error);
void tls_free(struct tls *tls);
bool tls_is_same(const struct tls *a, const struct tls *b);

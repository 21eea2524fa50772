#include "http/tls.h"

#include "base/file.h"
#include "base/mem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PEM_BYTES = 64 * 1024
};

static bool read_pem(char **text, const char *setting, const char *path, const char *mark,
                     struct error *error)
{
    *text = mem_alloc(MAX_PEM_BYTES + 2);
    if (!path[0])
        return FAIL(error, "bad_tls", "%s is not set; TLS needs a certificate and a key", setting);
    if (!file_read(NULL, path, *text, MAX_PEM_BYTES + 2))
        return FAIL(error, "bad_tls", "%s: cannot read %s: %s", setting, path, strerror(errno));
    if (!strstr(*text, mark) || strlen(*text) > MAX_PEM_BYTES)
        return FAIL(error, "bad_tls",
                    "%s: %s must be PEM text of at most 64 KiB, with a line '... %s'", setting,
                    path, mark);
    return true;
}

bool tls_read(struct tls *tls, const char *certificate_file, const char *key_file,
              struct error *error)
{
    *tls = (struct tls){0};
    return (!certificate_file[0] && !key_file[0]) ||
           (read_pem(&tls->certificate, "http.tls_certificate_file", certificate_file,
                     "CERTIFICATE-----", error) &&
            read_pem(&tls->key, "http.tls_key_file", key_file, "PRIVATE KEY-----", error));
}

void tls_free(struct tls *tls)
{
    free(tls->certificate);
    free(tls->key);
}

bool tls_is_same(const struct tls *a, const struct tls *b)
{
    if (!a->key || !b->key)
        return a->key == b->key;
    return strcmp(a->key, b->key) == 0 && strcmp(a->certificate, b->certificate) == 0;
}

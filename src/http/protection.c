#include "http/protection.h"

bool protection_read(struct protection *protection, const struct settings *settings,
                     struct error *error)
{
    *protection = (struct protection){0};
    bool is_read =
        access_init(&protection->access, settings->token_file, settings->allowed_origins, error) &&
        tls_read(&protection->tls, settings->tls_certificate_file, settings->tls_key_file, error);
    protection->access.secure = protection->tls.key;
    return is_read;
}

void protection_free(struct protection *protection)
{
    access_free(&protection->access);
    tls_free(&protection->tls);
}

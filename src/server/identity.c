#include "server/identity.h"

struct weir_identity {
    gnutls_certificate_credentials_t credentials;
    size_t holder_count;
};

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

weir_status weir_identity_create(const weir_access *access, weir_identity **identity,
                                 weir_error *error)
{
    *identity = NULL;
    if (!access->certificate) return WEIR_OK;
    weir_identity *self = WEIR_NEW(weir_identity);
    self->holder_count = 1;
    if (gnutls_certificate_allocate_credentials(&self->credentials) < 0) weir_allocated(NULL);
    const gnutls_datum_t certificate = datum_of(access->certificate);
    const gnutls_datum_t key = datum_of(access->key);
    if (gnutls_certificate_set_x509_key_mem(self->credentials, &certificate, &key,
                                            GNUTLS_X509_FMT_PEM) >= 0) {
        *identity = self;
        return WEIR_OK;
    }
    weir_identity_drop(self);
    return weir_fail(error, WEIR_BAD_INPUT,
                     "cannot serve TLS; `cert` must be a PEM certificate, and `key` its PEM key, "
                     "with no passphrase");
}

void weir_identity_present(weir_identity *identity, gnutls_session_t session)
{
    identity->holder_count++;
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, identity->credentials);
}

void weir_identity_drop(weir_identity *identity)
{
    if (!identity || --identity->holder_count) return;
    gnutls_certificate_free_credentials(identity->credentials);
    free(identity);
}

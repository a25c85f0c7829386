/* A certificate and its key. Each TLS connection holds the one that it began with. */
#pragma once

#include <gnutls/gnutls.h>

#include "server/access.h"

typedef struct weir_identity weir_identity;

/* It is NULL if there is no `tls`. Else the caller holds it. */
weir_status weir_identity_create(const weir_access *access, weir_identity **identity,
                                 weir_error *error);

/* For a session that has yet to shake hands. The caller then holds it once more. */
void weir_identity_present(weir_identity *identity, gnutls_session_t session);

/* It may be NULL. */
void weir_identity_drop(weir_identity *identity);

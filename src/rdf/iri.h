/* IRIs as text. */
#pragma once

#include "base/buffer.h"
#include "base/runs.h"

/* The ASCII characters that an IRI may hold. */
#define WEIR_IRI_BYTES                                                                             \
    (WEIR_BYTES('!', 0x7F) &                                                                       \
     ~(WEIR_BYTE('<') | WEIR_BYTE('>') | WEIR_BYTE('"') | WEIR_BYTES('{', '}') | WEIR_BYTE('^') |  \
       WEIR_BYTE('`') | WEIR_BYTE('\\')))

extern const weir_byte_class weir_iri_bytes;

/* The length of the longest start of `text` that has only those, and what is not ASCII. */
size_t weir_iri_allowed_length(weir_slice text);

/* The length of the scheme, without its colon; 0 if `iri` is a relative reference. */
size_t weir_iri_scheme_length(weir_slice iri);

/* Absolute, UTF-8, and free of forbidden bytes. */
bool weir_iri_is_valid(weir_slice iri);

/* Whether users' text is surely meant as an IRI. `aa:bb:cc` is valid, but more likely an address
 * or a prefixed name, so this asks for "://" or a scheme that is well known to do without. */
bool weir_iri_is_evident(weir_slice text);

/* Resolves `reference` against an absolute `base`, by RFC 3986 section 5.2. */
weir_slice weir_iri_resolve(weir_arena *arena, weir_slice base, weir_slice reference);

/* What follows the last `#`, `/` or `:`. */
weir_slice weir_iri_local_name(weir_slice iri);

/* Appends `text`, percent-encoding the bytes that an IRI forbids. */
void weir_put_iri_safe(weir_buffer *out, weir_slice text);

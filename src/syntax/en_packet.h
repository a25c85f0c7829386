/* The packets of Entity Notation, as docs/formats.md defines it.
 *
 *     [TYPE ENTITY PROPERTY VALUE ... ; TYPE ENTITY ...]       a complete packet
 *     [urn:uuid:ID = TYPE <x:{1}> PROPERTY ?2^^xsd:int ...]    a template
 *     [urn:uuid:ID VALUE VALUE ...]                            a short packet
 */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/reading.h"

#define WEIR_EN_ID_PREFIX "urn:uuid:"

enum { WEIR_EN_POSITIONS_MAX = 1000 };

typedef struct {
    enum { WEIR_EN_BARE, WEIR_EN_QUOTED, WEIR_EN_BRACKETED } form;
    weir_slice text, language, datatype; /* The last as it was written. */
    weir_position position;
} weir_en_token;

typedef struct {
    WEIR_VECTOR(weir_en_token) tokens;
    weir_slice bytes; /* Empty if there was no packet left. */
    weir_position position;
} weir_en_packet;

/* Passes white space and comments, and cuts the next packet into tokens. */
weir_status weir_en_scan(weir_reading *reading, weir_source *source, weir_en_packet *packet);

/* The id in a bare `urn:uuid:ID`, or else an empty slice. */
weir_slice weir_en_id(const weir_en_token *token);

/* The n of a bare `?n`, with or without a datatype or a language; else 0. */
unsigned weir_en_placeholder(const weir_en_token *token);

/* A value that only its own form explains. `prefixes` is NULL where a name with a colon is text. */
weir_status weir_en_value(weir_reading *reading, weir_prefixes *prefixes,
                          const weir_en_token *token, weir_term *value);

/* An IRI, or with `may_be_blank` also a blank node. */
weir_status weir_en_name(weir_reading *reading, weir_prefixes *prefixes, const weir_en_token *token,
                         bool may_be_blank, weir_term *name);

/* The length of the lines up to the first that ends with all packets closed and no template waiting
 * for its id; 0 if `text` does not have them all. */
size_t weir_en_lines_length(weir_slice text);

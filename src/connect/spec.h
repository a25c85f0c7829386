/* Sources, sinks and peers as users define them: checked, compiled, and immutable. */
#pragma once

#include "connect/reach.h"
#include "connect/secret.h"
#include "engine/catalog.h"

typedef enum { WEIR_SOURCE_ROLE, WEIR_SINK_ROLE, WEIR_PEER_ROLE, WEIR_ROLE_COUNT } weir_role;

/* "source", and "sources" as in the config and the routes. */
const char *weir_role_name(weir_role role);
const char *weir_role_plural(weir_role role);

/* WEIR_ROLE_COUNT for any other word. */
weir_role weir_role_of_plural(weir_slice word);

typedef enum {
    WEIR_OVER_MQTT,
    WEIR_OVER_KAFKA,
    WEIR_OVER_TRS,
    WEIR_OVER_LDN,
    WEIR_OVER_WEBHOOK,
    WEIR_OVER_SPARQL,
    WEIR_OVER_WEIR,
    WEIR_PROTOCOL_COUNT
} weir_protocol;

const char *weir_protocol_name(weir_protocol protocol);

typedef struct {
    weir_slice name, text; /* The text may have placeholders. */
    weir_secret secret;    /* In place of the text. */
} weir_header_spec;

/* What a sink sends of an event. */
typedef enum { WEIR_AS_FORMAT, WEIR_AS_DATA, WEIR_AS_CHANGE } weir_payload;

/* Every slice is followed by a NUL. What a protocol has no use for stays zero. */
typedef struct {
    weir_slice name;
    weir_arena arena; /* It lives there itself. */
    weir_role role;
    weir_protocol protocol;
    bool is_from_config;
    weir_slice text;   /* All that it means, as a JSON object. */
    weir_slice stream; /* Its `into` or its `from`. */
    weir_position stream_position;

    /* The other side. */
    weir_slice url;
    weir_site site;
    bool is_inbox; /* The URL is that of an LDN inbox, which need not be discovered. */
    weir_slice username;
    weir_secret password, token;
    WEIR_VECTOR(weir_header_spec) headers;
    const char *ca_file, *certificate_file, *key_file;
    weir_time timeout;
    weir_slices topics;
    weir_slice client_id;
    bool speaks_mqtt5;
    WEIR_VECTOR(weir_site) other_sites; /* More of a Kafka cluster's brokers to start from. */
    const char *sasl;
    weir_slice group;

    /* A source's. */
    weir_framing framing;
    weir_time poll;
    bool fetches;
    weir_term fetched_property; /* WEIR_NO_TERM for the usual ones. */

    /* A sink's. */
    weir_payload payload;
    weir_format format;
    bool sends_raw; /* It has no `format`, so a raw event goes as its bytes. */
    weir_time retry, expire;
    uint64_t batch, spill; /* The first is 0 if the sink does not say. */
    bool sends_latest, takes_past, retains;
    int qos;
    weir_secret signing_key;
    weir_slice graph;

    /* A peer's, which has no `stream`. */
    weir_slices reflected;
} weir_connector_spec;

typedef WEIR_VECTOR(weir_connector_spec *) weir_connector_specs;

/* Compiles the fields in `tree`, which is named after the definition, and is not to be used again.
 * For `folder` see weir_provenance. The result is NULL after a failure. */
weir_status weir_connector_compile(weir_role role, weir_tree *tree, const char *folder,
                                   weir_prefixes *prefixes, weir_connector_spec **result,
                                   weir_error *error);

void weir_connector_spec_free(weir_connector_spec *spec);

/* Frees each of them, and leaves the vector empty. */
void weir_connector_specs_free(weir_connector_specs *specs);

/* Fails unless its stream is there, or implied, and is of a kind that it can use. */
weir_status weir_connector_check_stream(const weir_connector_spec *spec,
                                        const weir_catalog *catalog, weir_error *error);

/* Fails if the two would take one another's MQTT session. */
weir_status weir_connector_check_rival(const weir_connector_spec *spec,
                                       const weir_connector_spec *other, weir_error *error);

/* Fails unless its secrets and files can be read now. */
weir_status weir_connector_check_secrets(const weir_connector_spec *spec, weir_error *error);

/* The key that a webhook signs with, decoded; empty if it has none. */
weir_status weir_connector_signing_key(const weir_connector_spec *spec, weir_arena *arena,
                                       weir_slice *key, weir_error *error);

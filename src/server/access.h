/* The config's `access` and `tls`: who may do what, and which hosts the broker may reach. */
#pragma once

#include "connect/reach.h"
#include "connect/secret.h"
#include "match/filter.h"

/* In a token's rights, it stands for the loaded knowledge. No stream can have this name. */
#define WEIR_LOADED_KNOWLEDGE "/knowledge"

/* The last takes in the others. */
typedef enum { WEIR_TO_READ, WEIR_TO_WRITE, WEIR_TO_ADMINISTER, WEIR_RIGHT_COUNT } weir_right;

typedef struct {
    weir_slice digest; /* The SHA-256 of its secret, once that has been read. */
    weir_slice name;
    weir_secret secret;
    WEIR_VECTOR(weir_text_pattern) names[WEIR_RIGHT_COUNT];
    weir_slice key;  /* Empty unless it is limited to one. */
    uint64_t rights; /* A checksum of those two. */
} weir_token;

enum { WEIR_SECRET_DIGEST_SIZE = 32 };

/* Stands for a token and all its rights, and can outlive the config. */
typedef struct {
    char digest[WEIR_SECRET_DIGEST_SIZE];
    uint64_t rights;
} weir_warrant;

/* Starts zeroed. */
typedef struct {
    WEIR_VECTOR(weir_token) tokens;
    weir_table by_digest;
    weir_hosts hosts;
    const char *certificate_file, *key_file; /* NULL without TLS. */
    const char *certificate, *key;           /* Their text, once that has been read. */
} weir_access;

/* `top` is the whole config. */
weir_status weir_access_read(const weir_provenance *from, const weir_tree *top,
                             weir_access *access);

/* Reads the tokens' secrets. */
weir_status weir_access_unlock(weir_access *access, weir_arena *arena, weir_error *error);

/* NULL if no token has that secret. */
const weir_token *weir_access_find(const weir_access *access, weir_slice secret);

weir_warrant weir_token_warrant(const weir_token *token);

/* Whether it allows just what the config that gave the warrant did, or more. */
bool weir_access_honours(const weir_access *access, const weir_warrant *warrant);

/* A NULL token is that of a broker which has none, and may do anything. */
bool weir_token_may(const weir_token *token, weir_right right, weir_slice name);

/* On every name, and with no limit by key. */
bool weir_token_may_all(const weir_token *token, weir_right right);

static inline weir_slice weir_token_key(const weir_token *token)
{
    return token ? token->key : (weir_slice){0};
}

/* For a weir_draft, with a token as the viewer. */
bool weir_token_sees_graph(const void *token, weir_term graph);

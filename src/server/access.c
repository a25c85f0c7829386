#include "server/access.h"

#include <gnutls/crypto.h>

#include "engine/definition.h"
#include "rdf/vocabulary.h"

enum { SECRET_LENGTH_MIN = 16 };

/* ---- Reading */

static weir_status read_right(const weir_provenance *from, const weir_tree *field, weir_right right,
                              weir_token *token)
{
    WEIR_EACH_ITEM (item, field) {
        weir_text_pattern pattern = {0};
        WEIR_TRY(weir_tree_text(item, &pattern.text, from->error));
        pattern.is_prefix = weir_slice_ends_with(pattern.text, WEIR_SLICE("*"));
        pattern.text.length -= pattern.is_prefix;
        if (item->kind == WEIR_TREE_BOOLEAN ||
            (pattern.text.length && !weir_slice_is(item->text, WEIR_LOADED_KNOWLEDGE) &&
             weir_check_name(&(weir_tree){.name = pattern.text}, from->error) != WEIR_OK)) {
            return weir_tree_fail(item, from->error,
                                  "a right is on a name, on the start of names as in \"fleet*\", "
                                  "on " WEIR_LOADED_KNOWLEDGE ", or on \"*\"");
        }
        WEIR_ARENA_PUSH(from->arena, &token->names[right], pattern);
        token->rights += weir_checksum(item->text, right);
    }
    return WEIR_OK;
}

static weir_status read_token(const weir_provenance *from, const weir_tree *fields,
                              weir_token *token)
{
    static const char *const rights[WEIR_RIGHT_COUNT] = {"read", "write", "admin"};
    weir_error *error = from->error;
    token->name = fields->name;
    if (fields->kind != WEIR_TREE_MAP || !weir_tree_get(fields, "secret")) {
        return weir_tree_fail(
            fields, error,
            "a token needs its `secret`, as {env: VARIABLE} or {file: PATH}, and its rights");
    }
    WEIR_TRY(weir_tree_check_fields(fields, "secret read write admin key", error));
    WEIR_TRY(weir_read_secret(from, weir_tree_get(fields, "secret"), &token->secret));
    size_t count = 0;
    for (weir_right right = 0; right < WEIR_RIGHT_COUNT; right++) {
        WEIR_TRY(read_right(from, weir_tree_get(fields, rights[right]), right, token));
        count += token->names[right].count;
    }
    if (count == 0) {
        return weir_tree_fail(fields, error,
                              "this token has no right; give it `read`, `write` or `admin`");
    }
    const weir_tree *key = weir_tree_get(fields, "key");
    WEIR_TRY(weir_tree_text(key, &token->key, error));
    token->rights += weir_checksum(token->key, WEIR_RIGHT_COUNT);
    if (!key || (token->key.length && token->names[WEIR_TO_ADMINISTER].count == 0)) return WEIR_OK;
    return weir_tree_fail(key, error,
                          "a token that is limited by key needs one key, and cannot have `admin`");
}

weir_status weir_access_read(const weir_provenance *from, const weir_tree *top, weir_access *access)
{
    weir_error *error = from->error;
    const weir_tree *tls = weir_tree_get(top, "tls");
    const weir_tree *fields = weir_tree_get(top, "access");
    WEIR_TRY(weir_tree_check_fields(tls, "cert key", error));
    WEIR_TRY(weir_read_path(from, weir_tree_get(tls, "cert"), &access->certificate_file));
    WEIR_TRY(weir_read_path(from, weir_tree_get(tls, "key"), &access->key_file));
    if (tls && (!access->certificate_file || !access->key_file)) {
        return weir_tree_fail(tls, error, "`tls` needs `cert` and `key`: two PEM files");
    }
    WEIR_TRY(weir_tree_check_fields(fields, "tokens hosts", error));
    WEIR_TRY(weir_read_hosts(from->arena, weir_tree_get(fields, "hosts"), &access->hosts, error));
    WEIR_TRY(weir_tree_check_map(weir_tree_get(fields, "tokens"), error));
    WEIR_EACH_CHILD (each, weir_tree_get(fields, "tokens")) {
        weir_token token = {0};
        WEIR_TRY(read_token(from, each, &token));
        WEIR_ARENA_PUSH(from->arena, &access->tokens, token);
    }
    return WEIR_OK;
}

/* ---- Secrets. Only their digests are compared, so the time that takes tells nothing of them. */

static weir_slice digest_of(weir_slice secret, char room[WEIR_SECRET_DIGEST_SIZE])
{
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, secret.data, secret.length, room) < 0) {
        weir_allocated(NULL);
    }
    return (weir_slice){room, WEIR_SECRET_DIGEST_SIZE};
}

static weir_status unlock(weir_access *access, weir_arena *arena, weir_token *token,
                          weir_error *error)
{
    weir_slice secret;
    WEIR_TRY(weir_secret_reveal(token->secret, arena, &secret, error));
    secret = weir_slice_trim(secret);
    if (secret.length < SECRET_LENGTH_MIN) {
        return weir_fail(
            error, WEIR_BAD_INPUT,
            "its secret must have %d characters or more; `openssl rand -hex 16` makes one",
            SECRET_LENGTH_MIN);
    }
    token->digest = digest_of(secret, weir_arena_allocate(arena, WEIR_SECRET_DIGEST_SIZE));
    const weir_token *other = weir_table_find_named(&access->by_digest, token->digest);
    if (other) {
        return weir_fail(error, WEIR_BAD_INPUT, "it has the same secret as `%.*s`",
                         WEIR_SHOW(other->name));
    }
    weir_table_add_named(&access->by_digest, token);
    return WEIR_OK;
}

weir_status weir_access_unlock(weir_access *access, weir_arena *arena, weir_error *error)
{
    access->by_digest = (weir_table){.arena = arena};
    WEIR_EACH (token, &access->tokens) {
        if (unlock(access, arena, token, error) == WEIR_OK) continue;
        weir_error_prefix(error, "the token `%.*s`", WEIR_SHOW(token->name));
        return error->status;
    }
    return WEIR_OK;
}

const weir_token *weir_access_find(const weir_access *access, weir_slice secret)
{
    char room[WEIR_SECRET_DIGEST_SIZE];
    return secret.length ? weir_table_find_named(&access->by_digest, digest_of(secret, room))
                         : NULL;
}

weir_warrant weir_token_warrant(const weir_token *token)
{
    weir_warrant warrant = {0};
    if (!token || !token->digest.length) return warrant;
    memcpy(warrant.digest, token->digest.data, sizeof warrant.digest);
    warrant.rights = token->rights;
    return warrant;
}

bool weir_access_honours(const weir_access *access, const weir_warrant *warrant)
{
    const weir_token *token = weir_table_find_named(
        &access->by_digest, (weir_slice){warrant->digest, sizeof warrant->digest});
    return token ? token->rights == warrant->rights : access->tokens.count == 0;
}

/* ---- Rights */

static bool names(const weir_token *token, weir_right right, weir_slice name)
{
    name = weir_slice_split(&name, ':'); /* What follows names a part that weir keeps for it. */
    WEIR_EACH (pattern, &token->names[right]) {
        /* These two tell of every stream, and "r*" is not meant to give that. */
        if (pattern->is_prefix && pattern->text.length && weir_name_is_reserved(name)) continue;
        if ((pattern->is_prefix ? weir_slice_starts_with : weir_slice_equal)(name, pattern->text)) {
            return true;
        }
    }
    return false;
}

bool weir_token_may(const weir_token *token, weir_right right, weir_slice name)
{
    return !token || names(token, right, name) || names(token, WEIR_TO_ADMINISTER, name);
}

/* Only "*" fits the empty name. */
bool weir_token_may_all(const weir_token *token, weir_right right)
{
    return !weir_token_key(token).length && weir_token_may(token, right, (weir_slice){0});
}

bool weir_token_sees_graph(const void *token, weir_term graph)
{
    const weir_slice start = WEIR_SLICE(WEIR_STREAM_GRAPH);
    const weir_slice iri = weir_node_text(graph);
    return weir_token_may(token, WEIR_TO_READ,
                          weir_slice_starts_with(iri, start) ? weir_slice_after(iri, start.length)
                                                             : WEIR_SLICE(WEIR_LOADED_KNOWLEDGE));
}

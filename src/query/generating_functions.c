/* SPARQL's hash functions, and those that make up a value. The latter draw on the evaluation's seed
 * alone, so that a subscription gives the same for the same event. */
#include <gnutls/crypto.h>
#include <inttypes.h>

#include "query/functions.h"
#include "rdf/number.h"

static weir_term hash(const weir_application *call)
{
    const gnutls_digest_algorithm_t algorithm = (gnutls_digest_algorithm_t)call->detail;
    uint8_t digest[64];
    if (!weir_term_is(call->arguments[0], WEIR_STRING)) return WEIR_NO_TERM;
    const weir_slice text = weir_node_text(call->arguments[0]);
    if (gnutls_hash_fast(algorithm, text.data, text.length, digest) < 0) return WEIR_NO_TERM;
    weir_buffer digits = {.arena = call->evaluation->arena};
    for (size_t i = 0; i < gnutls_hash_get_len(algorithm); i++) weir_put_hex(&digits, digest[i], 2);
    return weir_term_string(digits.arena, weir_buffer_slice(&digits));
}

static weir_digest draw(weir_evaluation *evaluation)
{
    const uint64_t words[] = {evaluation->seed, ++evaluation->draw_count};
    return weir_digest_of((weir_slice){(const char *)words, sizeof words});
}

static weir_term random_number(const weir_application *call)
{
    const weir_number number = {.family = WEIR_FAMILY_DOUBLE,
                                .real = (double)(draw(call->evaluation).low >> 11) * 0x1p-53};
    return weir_number_term(call->evaluation->arena, &number);
}

/* The detail says whether it is to be an IRI. */
static weir_term uuid(const weir_application *call)
{
    weir_arena *arena = call->evaluation->arena;
    const weir_digest bits = draw(call->evaluation);
    const weir_slice text = weir_arena_format(
        arena, "%s%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
        call->detail ? "urn:uuid:" : "", bits.high >> 32, bits.high >> 16 & 0xFFFF,
        bits.high & 0xFFF, 0x8000 | bits.low >> 50, bits.low & 0xFFFFFFFFFFFF);
    return (call->detail ? weir_term_iri : weir_term_string)(arena, text);
}

/* One text gives one node within a solution. */
static weir_term blank(const weir_application *call)
{
    weir_evaluation *evaluation = call->evaluation;
    if (call->count && !weir_term_is(call->arguments[0], WEIR_STRING)) return WEIR_NO_TERM;
    const uint64_t bits = call->count
                              ? weir_checksum(weir_node_text(call->arguments[0]), evaluation->seed)
                              : draw(evaluation).low;
    return weir_term_blank(evaluation->arena,
                           weir_arena_format(evaluation->arena, "q%016" PRIx64 "_%" PRIu64, bits,
                                             evaluation->solution_count));
}

bool weir_function_is_erratic(const weir_function *function)
{
    return function->apply == random_number || function->apply == uuid || function->apply == blank;
}

const weir_function weir_generating_functions[] = {
    {"MD5", 1, 1, hash, GNUTLS_DIG_MD5, 0},
    {"SHA1", 1, 1, hash, GNUTLS_DIG_SHA1, 0},
    {"SHA256", 1, 1, hash, GNUTLS_DIG_SHA256, 0},
    {"SHA384", 1, 1, hash, GNUTLS_DIG_SHA384, 0},
    {"SHA512", 1, 1, hash, GNUTLS_DIG_SHA512, 0},
    {"RAND", 0, 0, random_number, 0, 0},
    {"UUID", 0, 0, uuid, true, 0},
    {"STRUUID", 0, 0, uuid, false, 0},
    {"BNODE", 0, 1, blank, 0, 0},
    {0},
};

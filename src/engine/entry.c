#include "engine/entry.h"

#include "rdf/encoding.h"

void weir_encode_limits(weir_buffer *out, const weir_limits *limits)
{
    const uint64_t values[] = {
        limits->body,       limits->events, limits->triples,      limits->message_triples,
        limits->nesting,    limits->work,   limits->window_facts, limits->retain_age,
        limits->retain_size};
    weir_encode_count(out, WEIR_COUNT(values));
    for (size_t i = 0; i < WEIR_COUNT(values); i++) weir_encode_count(out, values[i]);
}

weir_limits weir_decode_limits(weir_decoder *in)
{
    weir_limits limits = WEIR_DEFAULT_LIMITS;
    uint64_t *const values[] = {
        &limits.body,       &limits.events, &limits.triples,      &limits.message_triples,
        &limits.nesting,    &limits.work,   &limits.window_facts, &limits.retain_age,
        &limits.retain_size};
    const size_t count = weir_decode_length(in);
    if (count > WEIR_COUNT(values)) weir_decoder_fail(in);
    for (size_t i = 0; i < count && !in->failed; i++) *values[i] = weir_decode_count(in);
    return limits;
}

void weir_encode_entry(weir_buffer *out, const weir_entry *entry)
{
    weir_encode_count(out, entry->kind);
    weir_encode_signed(out, entry->clock);
    switch (entry->kind) {
    case WEIR_ENTRY_START:
        weir_encode_word(out, entry->start.broker);
        weir_encode_limits(out, &entry->start.limits);
        break;
    case WEIR_ENTRY_DEFINE:
        weir_encode_count(out, entry->define.is_config);
        weir_encode_count(out, entry->define.definitions.count);
        WEIR_EACH (definition, &entry->define.definitions) weir_encode_definition(out, *definition);
        break;
    case WEIR_ENTRY_REMOVE: weir_encode_bytes(out, entry->removed); break;
    case WEIR_ENTRY_KNOWLEDGE: weir_encode_bytes(out, entry->knowledge); break;
    case WEIR_ENTRY_FORGET: weir_encode_signed(out, entry->forget_before); break;
    default:
        weir_encode_count(out, entry->logged.streams.count);
        WEIR_EACH (id, &entry->logged.streams) weir_encode_count(out, *id);
        weir_encode_event(out, entry->logged.event);
        break;
    }
}

static weir_status decode_definitions(weir_decoder *in, weir_entry *entry, weir_error *error)
{
    entry->define.is_config = weir_decode_count(in);
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        weir_definition *definition;
        WEIR_TRY(weir_decode_definition(in, &definition, error));
        WEIR_PUSH(&entry->define.definitions, definition);
    }
    return WEIR_OK;
}

static void decode_event(weir_decoder *in, weir_arena *arena, weir_entry *entry)
{
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        WEIR_ARENA_PUSH(arena, &entry->logged.streams, weir_decode_count(in));
    }
    if (entry->logged.streams.count == 0) weir_decoder_fail(in);
    const weir_event event = weir_decode_event(in, arena);
    entry->logged.event = weir_arena_duplicate(arena, &event, sizeof event);
}

weir_status weir_decode_entry(weir_slice bytes, weir_arena *arena, weir_entry *entry,
                              weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    weir_status status = WEIR_OK;
    memset(entry, 0, sizeof *entry);
    entry->kind = (weir_entry_kind)weir_decode_count(&in);
    entry->clock = weir_decode_signed(&in);
    switch (entry->kind) {
    case WEIR_ENTRY_START:
        entry->start.broker = weir_decode_word(&in);
        entry->start.limits = weir_decode_limits(&in);
        break;
    case WEIR_ENTRY_DEFINE: status = decode_definitions(&in, entry, error); break;
    case WEIR_ENTRY_REMOVE: entry->removed = weir_decode_bytes(&in); break;
    case WEIR_ENTRY_KNOWLEDGE: entry->knowledge = weir_decode_bytes(&in); break;
    case WEIR_ENTRY_FORGET: entry->forget_before = weir_decode_signed(&in); break;
    case WEIR_ENTRY_EVENT: decode_event(&in, arena, entry); break;
    default: weir_decoder_fail(&in); break;
    }
    if (status == WEIR_OK && (in.failed || in.rest.length)) {
        status = weir_fail(error, WEIR_DAMAGED, "a stored entry cannot be read");
    }
    if (status != WEIR_OK && entry->kind == WEIR_ENTRY_DEFINE) {
        weir_definitions_free(&entry->define.definitions);
    }
    return status;
}

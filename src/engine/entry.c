#include "engine/entry.h"

#include "rdf/encoding.h"

enum { LIMIT_COUNT = sizeof(weir_limits) / sizeof(uint64_t) };

typedef union {
    weir_limits named;
    uint64_t values[LIMIT_COUNT];
} limit_list;

void weir_encode_limits(weir_buffer *out, const weir_limits *limits)
{
    const limit_list all = {*limits};
    weir_encode_count(out, LIMIT_COUNT);
    for (size_t i = 0; i < LIMIT_COUNT; i++) weir_encode_count(out, all.values[i]);
}

weir_limits weir_decode_limits(weir_decoder *in)
{
    limit_list all = {WEIR_DEFAULT_LIMITS};
    const size_t count = weir_decode_length(in);
    if (count > LIMIT_COUNT) weir_decoder_fail(in);
    for (size_t i = 0; i < count && !in->failed; i++) all.values[i] = weir_decode_count(in);
    return all.named;
}

void weir_encode_contexts(weir_buffer *out, const weir_context_documents *documents)
{
    weir_encode_count(out, documents->count);
    WEIR_EACH (document, documents) {
        weir_encode_count(out, document->is_from_config);
        weir_encode_bytes(out, document->url);
        weir_encode_bytes(out, document->text);
    }
}

weir_context_documents weir_decode_contexts(weir_decoder *in, weir_arena *arena)
{
    weir_context_documents documents = {0};
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        weir_context_document document = {.is_from_config = weir_decode_count(in)};
        document.url = weir_decode_bytes(in);
        document.text = weir_decode_bytes(in);
        WEIR_ARENA_PUSH(arena, &documents, document);
    }
    return documents;
}

static void encode_parts(weir_buffer *out, const weir_entry *entry)
{
    weir_encode_count(out, entry->parts.stream);
    weir_encode_channel_name(out, entry->parts.channel);
    weir_encode_graph(out, &entry->parts.triples);
    weir_encode_count(out, entry->parts.is_remembered);
    if (!entry->parts.is_remembered) return;
    weir_encode_word(out, entry->parts.identity.high);
    weir_encode_word(out, entry->parts.identity.low);
    weir_encode_word(out, entry->parts.content);
}

static void decode_parts(weir_decoder *in, weir_arena *arena, weir_entry *entry)
{
    entry->parts.stream = weir_decode_count(in);
    entry->parts.channel = weir_decode_channel_name(in);
    entry->parts.triples = weir_decode_graph_with(in, arena, WEIR_SPO);
    entry->parts.is_remembered = weir_decode_count(in);
    if (!entry->parts.is_remembered) return;
    entry->parts.identity.high = weir_decode_word(in);
    entry->parts.identity.low = weir_decode_word(in);
    entry->parts.content = weir_decode_word(in);
}

static void encode_event(weir_buffer *out, const weir_entry *entry)
{
    weir_encode_count(out, entry->logged.streams.count);
    WEIR_EACH (id, &entry->logged.streams) weir_encode_count(out, *id);
    weir_encode_event(out, entry->logged.event);
    WEIR_EACH (notes, &entry->logged.notes) weir_encode_bytes(out, *notes);
}

/* The kinds that keep track of one subscription. */
static void encode_tracking(weir_buffer *out, const weir_entry *entry)
{
    if (entry->kind == WEIR_ENTRY_CLOSING) {
        weir_encode_count(out, entry->closing.stream);
        weir_encode_signed(out, entry->closing.time);
        weir_encode_count(out, entry->closing.count);
    } else if (entry->kind == WEIR_ENTRY_STANDING) {
        weir_encode_count(out, entry->standing.stream);
        weir_encode_bytes(out, entry->standing.key);
        weir_encode_stand(out, &entry->standing.stand);
    } else if (entry->kind == WEIR_ENTRY_PROGRESS) {
        weir_encode_count(out, entry->revisit.stream);
        weir_encode_count(out, entry->revisit.sequence);
        weir_encode_count(out, entry->revisit.is_done);
    } else {
        weir_encode_count(out, entry->firing.stream);
        weir_encode_count(out, entry->firing.subscription);
        weir_encode_channel_name(out, entry->firing.channel);
        weir_encode_term(out, &(weir_term_context){0}, WEIR_SUBJECT, entry->firing.root);
    }
}

static void decode_tracking(weir_decoder *in, weir_arena *arena, weir_entry *entry)
{
    if (entry->kind == WEIR_ENTRY_CLOSING) {
        entry->closing.stream = weir_decode_count(in);
        entry->closing.time = weir_decode_time(in);
        entry->closing.count = weir_decode_count(in);
    } else if (entry->kind == WEIR_ENTRY_STANDING) {
        entry->standing.stream = weir_decode_count(in);
        entry->standing.key = weir_decode_bytes(in);
        entry->standing.stand = weir_decode_stand(in);
    } else if (entry->kind == WEIR_ENTRY_PROGRESS) {
        entry->revisit.stream = weir_decode_count(in);
        entry->revisit.sequence = weir_decode_count(in);
        entry->revisit.is_done = weir_decode_count(in);
    } else {
        entry->firing.stream = weir_decode_count(in);
        entry->firing.subscription = weir_decode_count(in);
        entry->firing.channel = weir_decode_channel_name(in);
        entry->firing.root = weir_decode_term(in, arena, &(weir_term_context){0}, WEIR_SUBJECT);
    }
}

/* The kinds that are about the world outside. */
static void encode_outside(weir_buffer *out, const weir_entry *entry)
{
    if (entry->kind == WEIR_ENTRY_MEMO) {
        weir_encode_memo(out, entry->memo);
    } else if (entry->kind == WEIR_ENTRY_OUTAGE) {
        weir_encode_signed(out, entry->outage.duration);
        weir_encode_bytes(out, entry->outage.streams);
    } else if (entry->kind == WEIR_ENTRY_INTERESTS) {
        weir_encode_bytes(out, entry->interests);
    } else {
        weir_encode_count(out, entry->passing.stream);
        weir_encode_origin(out, entry->passing.origin);
    }
}

static void decode_outside(weir_decoder *in, weir_entry *entry)
{
    if (entry->kind == WEIR_ENTRY_MEMO) {
        entry->memo = weir_decode_memo(in);
    } else if (entry->kind == WEIR_ENTRY_OUTAGE) {
        entry->outage.duration = weir_decode_time(in);
        entry->outage.streams = weir_decode_bytes(in);
    } else if (entry->kind == WEIR_ENTRY_INTERESTS) {
        entry->interests = weir_decode_bytes(in);
    } else {
        entry->passing.stream = weir_decode_count(in);
        entry->passing.origin = weir_decode_origin(in);
    }
}

void weir_encode_entry(weir_buffer *out, const weir_entry *entry)
{
    weir_encode_count(out, entry->kind);
    weir_encode_signed(out, entry->clock);
    switch (entry->kind) {
    case WEIR_ENTRY_START:
        weir_encode_word(out, entry->start.broker);
        weir_encode_limits(out, &entry->start.limits);
        if (entry->start.name.length) weir_encode_bytes(out, entry->start.name);
        break;
    case WEIR_ENTRY_DEFINE:
        weir_encode_count(out, entry->define.is_config);
        weir_encode_count(out, entry->define.definitions.count);
        WEIR_EACH (definition, &entry->define.definitions) weir_encode_definition(out, *definition);
        break;
    case WEIR_ENTRY_MEMO:
    case WEIR_ENTRY_OUTAGE:
    case WEIR_ENTRY_INTERESTS:
    case WEIR_ENTRY_PASSING: encode_outside(out, entry); break;
    case WEIR_ENTRY_ERRAND: weir_encode_bytes(out, entry->errand); break;
    case WEIR_ENTRY_LEAP: weir_encode_count(out, entry->leap_to); break;
    case WEIR_ENTRY_REMOVE: weir_encode_bytes(out, entry->removed); break;
    case WEIR_ENTRY_KNOWLEDGE: weir_encode_bytes(out, entry->knowledge); break;
    case WEIR_ENTRY_FORGET: weir_encode_signed(out, entry->forget_before); break;
    case WEIR_ENTRY_CONTEXTS:
        weir_encode_count(out, entry->contexts.is_config);
        weir_encode_contexts(out, &entry->contexts.documents);
        break;
    case WEIR_ENTRY_TEMPLATES:
        weir_encode_count(out, entry->templates.stream);
        weir_encode_bytes(out, entry->templates.encoded);
        break;
    case WEIR_ENTRY_PARTS: encode_parts(out, entry); break;
    case WEIR_ENTRY_EXPIRY: break;
    case WEIR_ENTRY_CHANGE:
        weir_encode_graph(out, &entry->change.removed);
        weir_encode_graph(out, &entry->change.added);
        break;
    case WEIR_ENTRY_PULSE: weir_encode_signed(out, entry->downtime); break;
    case WEIR_ENTRY_EVENT: encode_event(out, entry); break;
    default: encode_tracking(out, entry); break;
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
    for (size_t count = in->rest.length ? entry->logged.streams.count : 0; count > 0; count--) {
        WEIR_ARENA_PUSH(arena, &entry->logged.notes, weir_decode_bytes(in));
    }
}

weir_status weir_decode_entry(weir_slice bytes, weir_arena *arena, weir_entry *entry,
                              weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    weir_status status = WEIR_OK;
    memset(entry, 0, sizeof *entry);
    entry->kind = (weir_entry_kind)weir_decode_count(&in);
    entry->clock = weir_decode_time(&in);
    switch (entry->kind) {
    case WEIR_ENTRY_START:
        entry->start.broker = weir_decode_word(&in);
        entry->start.limits = weir_decode_limits(&in);
        if (in.rest.length) entry->start.name = weir_decode_bytes(&in);
        break;
    case WEIR_ENTRY_DEFINE: status = decode_definitions(&in, entry, error); break;
    case WEIR_ENTRY_MEMO:
    case WEIR_ENTRY_OUTAGE:
    case WEIR_ENTRY_INTERESTS:
    case WEIR_ENTRY_PASSING: decode_outside(&in, entry); break;
    case WEIR_ENTRY_ERRAND: entry->errand = weir_decode_bytes(&in); break;
    case WEIR_ENTRY_LEAP: entry->leap_to = weir_decode_count(&in); break;
    case WEIR_ENTRY_REMOVE: entry->removed = weir_decode_bytes(&in); break;
    case WEIR_ENTRY_KNOWLEDGE: entry->knowledge = weir_decode_bytes(&in); break;
    case WEIR_ENTRY_FORGET: entry->forget_before = weir_decode_time(&in); break;
    case WEIR_ENTRY_EVENT: decode_event(&in, arena, entry); break;
    case WEIR_ENTRY_CONTEXTS:
        entry->contexts.is_config = weir_decode_count(&in);
        entry->contexts.documents = weir_decode_contexts(&in, arena);
        break;
    case WEIR_ENTRY_TEMPLATES:
        entry->templates.stream = weir_decode_count(&in);
        entry->templates.encoded = weir_decode_bytes(&in);
        break;
    case WEIR_ENTRY_PARTS: decode_parts(&in, arena, entry); break;
    case WEIR_ENTRY_EXPIRY: break;
    case WEIR_ENTRY_CHANGE:
        entry->change.removed = weir_decode_graph_with(&in, arena, WEIR_SPOG);
        entry->change.added = weir_decode_graph_with(&in, arena, WEIR_SPOG);
        break;
    case WEIR_ENTRY_PULSE: entry->downtime = weir_decode_time(&in); break;
    case WEIR_ENTRY_CLOSING:
    case WEIR_ENTRY_PROGRESS:
    case WEIR_ENTRY_STANDING:
    case WEIR_ENTRY_FIRING: decode_tracking(&in, arena, entry); break;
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

weir_event weir_entry_event_on(const weir_entry *entry, size_t stream_index)
{
    weir_event event = *entry->logged.event;
    const weir_slices *notes = &entry->logged.notes;
    event.notes = stream_index < notes->count ? notes->items[stream_index] : (weir_slice){0};
    return event;
}

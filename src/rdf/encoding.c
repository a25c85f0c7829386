#include "rdf/encoding.h"

#include <endian.h>

enum {
    FORM_NONE,
    FORM_REPEAT,
    FORM_IRI,
    FORM_BLANK,
    FORM_STRING,
    FORM_LANGUAGE,
    FORM_TYPED,
    FORM_INTEGER,
    FORM_DECIMAL,
    FORM_DATE_TIME,
};

enum {
    FLAG_DELETE = 1,
    FLAG_LATE = 2,
    FLAG_REMEMBERED = 4,
    FLAG_ROW = 8,
    FLAG_ATTRIBUTES = 16,
    FLAG_LEADS = 32,
    FLAG_WRITE = 64,
    FLAG_LOCATION = 256,
    FLAG_NOTICES = 512,
    FLAG_ACCOUNT = 1024,
    FLAG_GAP = 2048,
    FLAG_READ = 4096,
    FLAG_RAW = 8192,
    FLAG_EPCIS = 16384,
    FLAGS_END = 32768,
};

enum { NOTICE_TEXT = 4, NOTICE_DISTANCE = 32 };

static inline size_t shared_length(weir_slice a, weir_slice b)
{
    if (!b.data) return 0;
    const size_t most = a.length < b.length ? a.length : b.length;
    size_t shared = 0;
    for (; shared + 8 <= most; shared += 8) {
        uint64_t words[2];
        memcpy(&words[0], a.data + shared, 8);
        memcpy(&words[1], b.data + shared, 8);
        if (words[0] != words[1]) {
            return shared + (size_t)__builtin_ctzll(le64toh(words[0] ^ words[1])) / 8;
        }
    }
    while (shared < most && a.data[shared] == b.data[shared]) shared++;
    return shared;
}

static inline char *write_bytes(char *out, weir_slice bytes)
{
    out = weir_write_count(out, bytes.length);
    return (char *)memcpy(out, bytes.data, bytes.length) + bytes.length;
}

static inline char *write_iri(char *out, weir_slice *last, weir_slice iri)
{
    const size_t shared = shared_length(iri, *last);
    *last = iri;
    return write_bytes(weir_write_count(out, shared), weir_slice_after(iri, shared));
}

static weir_term decode_iri(weir_decoder *in, weir_arena *arena, weir_slice *last)
{
    const uint64_t shared = weir_decode_count(in);
    if (shared > last->length) weir_decoder_fail(in);
    const weir_slice head = {last->data, in->failed ? 0 : shared};
    const weir_term iri = weir_term_joined(arena, WEIR_IRI, head, weir_decode_bytes(in));
    *last = weir_node_text(iri);
    return iri;
}

static unsigned form_of(weir_term term)
{
    switch (weir_term_tag(term)) {
    case WEIR_TAG_INTEGER: return FORM_INTEGER;
    case WEIR_TAG_DECIMAL: return FORM_DECIMAL;
    case WEIR_TAG_DATE_TIME: return FORM_DATE_TIME;
    default: return term ? FORM_IRI + weir_term_kind_of(term) : FORM_NONE;
    }
}

static char *write_other_term(char *out, weir_term_context *context, weir_term term)
{
    const unsigned form = form_of(term);
    *out++ = (char)form;
    if (form >= FORM_INTEGER) {
        out = weir_write_count(out, weir_fold_sign(weir_inline_value(term)));
        return form == FORM_INTEGER ? out : weir_write_count(out, weir_inline_scale(term));
    }
    weir_spelling room;
    out = write_bytes(out, weir_term_text(term, &room));
    if (form == FORM_LANGUAGE) return write_bytes(out, weir_term_language_tag(term));
    return form == FORM_TYPED ? write_iri(out, &context->last_datatype, weir_term_datatype(term))
                              : out;
}

static inline char *write_term(char *out, weir_term_context *context, weir_place place,
                               weir_term term)
{
    const bool repeats = term == context->last[place];
    context->last[place] = term;
    if (!term || repeats) {
        *out = term ? FORM_REPEAT : FORM_NONE;
        return out + 1;
    }
    if (!weir_term_is(term, WEIR_IRI)) return write_other_term(out, context, term);
    *out = FORM_IRI;
    return write_iri(out + 1, &context->last_iri[place], weir_node_text(term));
}

/* What a term may take beyond its weight: its counts, or the datatype of an inline one. */
enum { TERM_OVERHEAD_MAX = 64 };

void weir_encode_term(weir_buffer *out, weir_term_context *context, weir_place place,
                      weir_term term)
{
    char *start = weir_buffer_reserve(out, weir_term_weight(term) + TERM_OVERHEAD_MAX);
    out->length += (size_t)(write_term(start, context, place, term) - start);
}

static weir_term decode_literal(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                                uint64_t form)
{
    if (form >= FORM_INTEGER) {
        const int64_t value = weir_decode_signed(in);
        if (form == FORM_INTEGER) return weir_term_integer(value);
        if (form == FORM_DECIMAL) return weir_term_decimal(value, weir_decode_count(in));
        return form == FORM_DATE_TIME ? weir_term_date_time(value, weir_decode_count(in))
                                      : WEIR_NO_TERM;
    }
    const weir_slice text = weir_decode_bytes(in);
    if (form == FORM_STRING) return weir_term_string(arena, text);
    if (form == FORM_LANGUAGE) return weir_term_language(arena, text, weir_decode_bytes(in));
    const weir_term datatype = decode_iri(in, arena, &context->last_datatype);
    return weir_term_typed(arena, text, weir_node_text(datatype));
}

weir_term weir_decode_term(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                           weir_place place)
{
    const uint64_t form = weir_decode_count(in);
    weir_term *term = &context->last[place];
    switch (form) {
    case FORM_NONE: *term = WEIR_NO_TERM; break;
    case FORM_REPEAT: break;
    case FORM_IRI: *term = decode_iri(in, arena, &context->last_iri[place]); break;
    case FORM_BLANK: *term = weir_term_blank(arena, weir_decode_bytes(in)); break;
    default: *term = decode_literal(in, arena, context, form); break;
    }
    if (form != FORM_NONE && !*term) weir_decoder_fail(in);
    return *term;
}

void weir_encode_row(weir_buffer *out, weir_term_context *context, const weir_term *row,
                     size_t width)
{
    for (size_t i = 0; i < width; i++) weir_encode_term(out, context, WEIR_OBJECT, row[i]);
}

const weir_term *weir_decode_row(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                                 size_t width)
{
    weir_term *row = weir_arena_zeroed(arena, width + 1, sizeof *row);
    for (size_t i = 0; i < width; i++) row[i] = weir_decode_term(in, arena, context, WEIR_OBJECT);
    return row;
}

static void encode_quads(weir_buffer *out, weir_term_context *context, const weir_graph *graph)
{
    weir_encode_count(out, graph->count);
    WEIR_EACH (quad, graph) {
        char *const start =
            weir_buffer_reserve(out, weir_quad_weight(quad) + 4 * (size_t)TERM_OVERHEAD_MAX);
        char *end = write_term(start, context, WEIR_SUBJECT, quad->subject);
        end = write_term(end, context, WEIR_PREDICATE, quad->predicate);
        end = write_term(end, context, WEIR_OBJECT, quad->object);
        out->length += (size_t)(write_term(end, context, WEIR_GRAPH, quad->graph) - start);
    }
}

static weir_graph decode_quads(weir_decoder *in, weir_arena *arena, weir_term_context *context,
                               weir_places needed)
{
    const size_t count = weir_decode_length(in);
    weir_graph graph = {weir_arena_allocate(arena, count * sizeof(weir_quad)), count, count};
    WEIR_EACH (quad, &graph) {
        for (weir_place place = WEIR_SUBJECT; place <= WEIR_GRAPH; place++) {
            quad->at[place] = weir_decode_term(in, arena, context, place);
            if (needed >> place & 1 && !quad->at[place]) weir_decoder_fail(in);
        }
    }
    return in->failed ? (weir_graph){0} : graph;
}

void weir_encode_graph(weir_buffer *out, const weir_graph *graph)
{
    encode_quads(out, &(weir_term_context){0}, graph);
}

weir_graph weir_decode_graph(weir_decoder *in, weir_arena *arena)
{
    return weir_decode_graph_with(in, arena, WEIR_S | WEIR_P);
}

weir_graph weir_decode_graph_with(weir_decoder *in, weir_arena *arena, weir_places places)
{
    return decode_quads(in, arena, &(weir_term_context){0}, places);
}

static void encode_notice(weir_buffer *out, const weir_notice *notice)
{
    const weir_slice texts[] = {notice->watcher, notice->area, notice->zone};
    unsigned flags = notice->change | (notice->distance != WEIR_NO_DISTANCE ? NOTICE_DISTANCE : 0);
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        flags |= texts[i].length ? (unsigned)NOTICE_TEXT << i : 0;
    }
    weir_encode_count(out, flags);
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        if (texts[i].length) weir_encode_bytes(out, texts[i]);
    }
    if (flags & NOTICE_DISTANCE) weir_encode_count(out, (uint64_t)notice->distance);
}

static weir_notices decode_notices(weir_decoder *in, weir_arena *arena)
{
    const size_t count = weir_decode_length(in);
    const weir_notices notices = {weir_arena_zeroed(arena, count, sizeof(weir_notice)), count,
                                  count};
    WEIR_EACH (notice, &notices) {
        const uint64_t flags = weir_decode_count(in);
        weir_slice *texts[] = {&notice->watcher, &notice->area, &notice->zone};
        notice->change = (weir_transition)(flags % NOTICE_TEXT);
        for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
            if (flags & (uint64_t)NOTICE_TEXT << i) *texts[i] = weir_decode_bytes(in);
        }
        notice->distance =
            flags & NOTICE_DISTANCE ? (weir_distance)weir_decode_count(in) : WEIR_NO_DISTANCE;
        if (notice->change > WEIR_EXITS || notice->distance < 0) weir_decoder_fail(in);
    }
    return notices;
}

void weir_encode_read(weir_buffer *out, const weir_tag_read *read)
{
    weir_term_context context = {0};
    const weir_terms *const lists[] = {&read->readers, &read->tags};
    weir_encode_term(out, &context, WEIR_SUBJECT, read->broker);
    for (size_t i = 0; i < WEIR_COUNT(lists); i++) {
        weir_encode_count(out, lists[i]->count);
        WEIR_EACH (term, lists[i]) weir_encode_term(out, &context, WEIR_OBJECT, *term);
    }
}

weir_tag_read weir_decode_read(weir_decoder *in, weir_arena *arena)
{
    weir_term_context context = {0};
    weir_tag_read read = {.broker = weir_decode_term(in, arena, &context, WEIR_SUBJECT)};
    weir_terms *const lists[] = {&read.readers, &read.tags};
    for (size_t i = 0; i < WEIR_COUNT(lists); i++) {
        for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
            const weir_term term = weir_decode_term(in, arena, &context, WEIR_OBJECT);
            if (!term) weir_decoder_fail(in);
            WEIR_ARENA_PUSH(arena, lists[i], term);
        }
    }
    return read;
}

static uint64_t flags_of(const weir_event *event)
{
    return (event->kind == WEIR_DELETE ? FLAG_DELETE : 0) | (event->late ? FLAG_LATE : 0) |
           (event->is_remembered ? FLAG_REMEMBERED : 0) |
           (event->is_record && !event->json.length ? FLAG_ROW : 0) |
           (event->attributes.length ? FLAG_ATTRIBUTES : 0) | (event->leads ? FLAG_LEADS : 0) |
           event->write * FLAG_WRITE | (event->location.surface ? FLAG_LOCATION : 0) |
           (event->notices.count ? FLAG_NOTICES : 0) | (event->account.length ? FLAG_ACCOUNT : 0) |
           (event->origin.gap ? FLAG_GAP : 0) | (weir_read_is_empty(&event->read) ? 0 : FLAG_READ) |
           (event->is_raw ? FLAG_RAW : 0) | (event->is_epcis ? FLAG_EPCIS : 0);
}

void weir_encode_event(weir_buffer *out, const weir_event *event)
{
    const uint64_t flags = flags_of(event);
    weir_encode_count(out, flags);
    weir_encode_count(out, event->sequence);
    weir_encode_word(out, event->origin.broker);
    weir_encode_count(out, event->origin.sequence);
    weir_encode_signed(out, event->time);
    const weir_slice texts[] = {event->id,    event->source, event->key,
                                event->cause, event->via,    event->json};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) weir_encode_bytes(out, texts[i]);
    weir_term_context context = {0};
    weir_encode_term(out, &context, WEIR_SUBJECT, event->root);
    weir_encode_term(out, &context, WEIR_OBJECT, event->twin);
    encode_quads(out, &context, &event->graph);
    encode_quads(out, &context, &event->cleared);
    if (event->attributes.length) weir_encode_bytes(out, event->attributes);
    if (event->location.surface) weir_encode_location(out, &event->location);
    if (event->notices.count) weir_encode_count(out, event->notices.count);
    WEIR_EACH (notice, &event->notices) encode_notice(out, notice);
    if (event->account.length) weir_encode_bytes(out, event->account);
    if (flags & FLAG_GAP) weir_encode_count(out, event->origin.gap);
    if (flags & FLAG_READ) weir_encode_read(out, &event->read);
    if (flags & FLAG_RAW) weir_encode_bytes(out, event->raw);
    if (!event->is_remembered) return;
    weir_encode_word(out, event->identity.high);
    weir_encode_word(out, event->identity.low);
    weir_encode_word(out, event->content);
}

weir_event weir_decode_event(weir_decoder *in, weir_arena *arena)
{
    const uint64_t flags = weir_decode_count(in);
    weir_event event = {.kind = flags & FLAG_DELETE ? WEIR_DELETE : WEIR_UPDATE,
                        .write = (weir_write)(flags % FLAG_LOCATION / FLAG_WRITE),
                        .late = flags & FLAG_LATE,
                        .leads = flags & FLAG_LEADS,
                        .is_raw = flags & FLAG_RAW,
                        .is_epcis = flags & FLAG_EPCIS,
                        .is_remembered = flags & FLAG_REMEMBERED};
    if (event.write > WEIR_MERGES || flags >= FLAGS_END) weir_decoder_fail(in);
    event.sequence = weir_decode_count(in);
    event.origin.broker = weir_decode_word(in);
    event.origin.sequence = weir_decode_count(in);
    event.time = weir_decode_signed(in);
    if (event.time < WEIR_TIME_MIN || event.time > WEIR_TIME_MAX) weir_decoder_fail(in);
    weir_slice *texts[] = {&event.id,    &event.source, &event.key,
                           &event.cause, &event.via,    &event.json};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) *texts[i] = weir_decode_bytes(in);
    weir_term_context context = {0};
    event.root = weir_decode_term(in, arena, &context, WEIR_SUBJECT);
    event.twin = weir_decode_term(in, arena, &context, WEIR_OBJECT);
    event.graph = decode_quads(in, arena, &context, WEIR_SPO);
    event.cleared = decode_quads(in, arena, &context, WEIR_S | WEIR_P);
    event.is_record = flags & FLAG_ROW || event.json.length;
    if (flags & FLAG_ATTRIBUTES) event.attributes = weir_decode_bytes(in);
    if (flags & FLAG_LOCATION) event.location = weir_decode_location(in);
    if (flags & FLAG_NOTICES) event.notices = decode_notices(in, arena);
    if (flags & FLAG_ACCOUNT) event.account = weir_decode_bytes(in);
    if (flags & FLAG_GAP) event.origin.gap = weir_decode_count(in);
    if (flags & FLAG_READ) event.read = weir_decode_read(in, arena);
    if (flags & FLAG_RAW) event.raw = weir_decode_bytes(in);
    if (event.is_remembered) {
        event.identity.high = weir_decode_word(in);
        event.identity.low = weir_decode_word(in);
        event.content = weir_decode_word(in);
    }
    return event;
}

void weir_put_term_identity(weir_buffer *out, weir_term term)
{
    weir_spelling room;
    weir_put_char(out, (char)(term ? FORM_IRI + weir_term_kind_of(term) : FORM_NONE));
    if (!term) return;
    weir_encode_bytes(out, weir_term_text(term, &room));
    weir_encode_bytes(out, weir_term_is(term, WEIR_TYPED) ? weir_term_datatype(term)
                                                          : weir_term_language_tag(term));
}

weir_event weir_event_copy(weir_arena *arena, const weir_event *event)
{
    weir_buffer bytes = {.arena = arena};
    weir_encode_event(&bytes, event);
    weir_event copy = weir_decode_event(&(weir_decoder){.rest = weir_buffer_slice(&bytes)}, arena);
    copy.notes = weir_arena_copy(arena, event->notes);
    copy.home = event->home;
    copy.arrival = event->arrival;
    return copy;
}

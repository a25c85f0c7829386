/* A sink that keeps an outside RDF store current, with one SPARQL Update for each batch.
 *
 * A twin is a named graph, which is replaced whole. Facts are only added. Either way, sending a
 * batch twice leaves the store as sending it once does. */
#include "connect/placeholders.h"
#include "connect/sink.h"
#include "rdf/vocabulary.h"
#include "syntax/turtle_writer.h"

typedef struct {
    bool is_known, tracks_twins; /* Of its stream, for one batch. */
} sender;

/* SPARQL lets a store undo \u escapes before it parses, even where the backslash is itself escaped.
 * So a `u` after a backslash goes as an escape, which means `u` whenever that is done. */
static void put_term(weir_buffer *out, weir_term term)
{
    weir_buffer text = {.arena = out->arena};
    weir_put_term(&text, term);
    for (size_t i = 0; i < text.length; i++) {
        weir_put_char(out, text.data[i]);
        if (text.data[i] != '\\') continue;
        weir_put_char(out, text.data[++i]);
        if (text.data[i] == '\\' && (text.data[i + 1] | 0x20) == 'u') {
            weir_put_format(out, "\\u%04X", (unsigned)text.data[++i]);
        }
    }
}

/* A store makes new blank nodes for each request, so those of facts get IRIs. */
static void put_triples(weir_buffer *out, const weir_graph *graph, uint64_t scope,
                        bool names_blanks)
{
    WEIR_EACH (quad, graph) {
        for (size_t place = 0; place < 3; place++) {
            if (weir_term_is(quad->at[place], WEIR_BLANK)) {
                weir_put_text(out, names_blanks ? "<" WEIR_OWN "blank:" : "_:b");
                weir_put_hex(out, weir_checksum(weir_node_text(quad->at[place]), scope), 16);
                weir_put_text(out, names_blanks ? ">" : "");
            } else {
                put_term(out, quad->at[place]);
            }
            weir_put_char(out, ' ');
        }
        weir_put_text(out, ".\n");
    }
}

static weir_slice graph_template(weir_connector *sink, weir_arena *arena, const weir_event *event)
{
    sender *self = sink->state;
    const weir_connector_spec *spec = sink->spec;
    if (spec->graph.length) {
        return weir_slice_is(spec->graph, "default") ? WEIR_SLICE("") : spec->graph;
    }
    const weir_catalog *catalog = &weir_connector_engine(sink)->catalog;
    const weir_stream *stream = weir_catalog_find(catalog, spec->stream);
    if (!self->is_known) {
        *self = (sender){true, stream && weir_stream_tracks_twins(catalog, stream)};
    }
    if (!self->tracks_twins || !event->key.length) return WEIR_SLICE("");
    return weir_arena_format(arena, WEIR_STREAM_GRAPH "%s:{key}", spec->stream.data);
}

/* A stream's own twin goes as it now stands, since a JSON event may be only a part of it, and a
 * late one none. False if the event leaves the graph as it is. */
static bool find_state(const weir_connector *sink, weir_arena *arena, const weir_event *event,
                       weir_graph *state)
{
    const weir_catalog *catalog = &weir_connector_engine(sink)->catalog;
    const weir_stream *own = weir_catalog_find(catalog, sink->spec->stream);
    const weir_stream *home = weir_stream_spec_of(own) ? own
                              : event->is_record       ? weir_catalog_find_id(catalog, event->home)
                                                       : NULL;
    const weir_stream_spec *spec = weir_stream_spec_of(home);
    *state = (weir_graph){0};
    if (home != own && weir_event_is_ending(event)) return true;
    if (spec && spec->state != WEIR_STATE_NONE) {
        weir_twins_get(&home->state->twins, event->key, arena, state);
        return true;
    }
    if (!weir_event_is_ending(event) && !event->late) *state = event->graph;
    return !event->late;
}

static weir_status pack(weir_connector *sink, weir_arena *arena, weir_parcel *parcel,
                        weir_error *error)
{
    const weir_event *event = &parcel->event;
    const weir_slice template = graph_template(sink, arena, event);
    weir_graph graph = event->graph;
    WEIR_TRY(weir_fill_placeholders(arena, template, WEIR_IN_URL, event, &parcel->address, error));
    parcel->replaces = weir_has_placeholders(template);
    if (parcel->replaces && !find_state(sink, arena, event, &graph)) parcel->replaces = false;
    weir_buffer body = {.arena = arena};
    put_triples(&body, &graph,
                parcel->replaces ? event->sequence : weir_connector_engine(sink)->broker,
                !parcel->replaces);
    parcel->body = weir_buffer_slice(&body);
    return WEIR_OK;
}

static void put_update(weir_buffer *out, const weir_parcels *parcels)
{
    weir_table last = {.arena = out->arena};
    for (size_t i = parcels->count; i-- > 0;) {
        weir_parcel *parcel = &parcels->items[i];
        if (!parcel->replaces || weir_table_find_named(&last, parcel->address)) continue;
        weir_table_add_named(&last, &parcel->address);
        weir_put_format(out, "DROP SILENT GRAPH <%s> ;\n", parcel->address.data);
    }
    weir_put_text(out, "INSERT DATA {\n");
    WEIR_EACH (parcel, parcels) {
        if (!parcel->body.length ||
            (parcel->replaces &&
             weir_table_find_named(&last, parcel->address) != &parcel->address)) {
            continue;
        }
        if (parcel->address.length) weir_put_format(out, "GRAPH <%s> {\n", parcel->address.data);
        weir_put(out, parcel->body);
        if (parcel->address.length) weir_put_text(out, "}\n");
    }
    weir_put_text(out, "}\n");
}

static void send_batch(weir_connector *sink, const weir_parcels *parcels)
{
    weir_arena arena = {0};
    weir_buffer update = {.arena = &arena};
    ((sender *)sink->state)->is_known = false;
    put_update(&update, parcels);
    weir_http_start(sink,
                    &(weir_http_call){.url = sink->spec->url,
                                      .media_type = "application/sparql-update; charset=utf-8",
                                      .body = weir_buffer_slice(&update)},
                    weir_sink_conclude_http);
    weir_arena_free(&arena);
}

const weir_driver weir_sparql_sink = {.state_size = sizeof(sender),
                                      .batch_size = 1000,
                                      .takes_deletes = true,
                                      .pack = pack,
                                      .send = send_batch};

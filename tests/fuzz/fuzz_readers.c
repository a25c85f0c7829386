/* libFuzzer's entry, for the reader that $WEIR_FUZZ_TARGET names. See scripts/fuzz.py.
 *
 * Beyond the sanitizers, it checks that a refusal says where and why, that what is read is good RDF
 * and comes back the same from every writer, and that each fast path agrees with its slow twin. */
#include <assert.h>
#include <stdio.h>

#include "base/text.h"
#include "connect/placeholders.h"
#include "connect/trs_documents.h"
#include "engine/definition.h"
#include "query/answer.h"
#include "query/rule_parser.h"
#include "query/sparql.h"
#include "query/update.h"
#include "rdf/encoding.h"
#include "rdf/iri.h"
#include "rdf/tags.h"
#include "server/access.h"
#include "space/geometry.h"
#include "syntax/contexts.h"
#include "syntax/event_writer.h"
#include "syntax/geojson.h"
#include "syntax/json.h"
#include "syntax/message.h"
#include "syntax/n3_parser.h"
#include "syntax/shapes.h"
#include "syntax/unpacker.h"
#include "syntax/yaml.h"

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    weir_arena arena;
    weir_error error;
    weir_limits limits;
    weir_contexts contexts;
    weir_templates templates;
    weir_prefixes prefixes;
    weir_format format;
} trial;

static weir_reading reading_for(trial *self)
{
    self->templates = (weir_templates){.arena = &self->arena};
    return (weir_reading){.arena = &self->arena,
                          .limits = &self->limits,
                          .error = &self->error,
                          .contexts = &self->contexts,
                          .templates = &self->templates};
}

static bool is_good(const trial *self, weir_status status)
{
    assert(status == WEIR_OK ||
           (self->error.status == status && self->error.message[0] && self->error.position.line));
    return status == WEIR_OK;
}

/* The same for the same quads in any order, whatever their blank nodes are called. */
static uint64_t checksum_of(weir_arena *arena, const weir_graph *graph)
{
    const weir_graph distinct = weir_graph_arranged(arena, graph);
    uint64_t sum = 0;
    WEIR_EACH (quad, &distinct) {
        weir_buffer bytes = {.arena = arena};
        assert(!weir_term_is_literal(quad->subject) && weir_term_is(quad->predicate, WEIR_IRI) &&
               quad->object);
        for (const weir_term *term = quad->at; term < quad->at + 4; term++) {
            const weir_slice text = *term ? weir_term_text_in(arena, *term) : (weir_slice){0};
            assert(weir_term_is(*term, WEIR_IRI) ? weir_iri_is_valid(text)
                                                 : weir_utf8_valid_length(text) == text.length);
            if (!weir_term_is(*term, WEIR_BLANK)) weir_put_term_identity(&bytes, *term);
            weir_put_char(&bytes, ' ');
        }
        sum += weir_checksum(weir_buffer_slice(&bytes), 0);
    }
    return sum;
}

static void check_writers(trial *self, const weir_graph *graph)
{
    const uint64_t expected = checksum_of(&self->arena, graph);
    const weir_format format = (weir_format)(WEIR_TURTLE + expected % WEIR_EN);
    WEIR_EACH (quad, graph) {
        if (quad->graph && !weir_format_has_graphs(format)) return;
    }
    weir_event_writer writer = {.format = format, .prefixes = &self->prefixes};
    weir_buffer text = {.arena = &self->arena};
    const weir_status status =
        weir_document_write(&writer, &text, &self->arena, graph, &self->error);
    weir_event_writer_free(&writer);
    if (status == WEIR_UNSUPPORTED) return;
    weir_reading reading = reading_for(self);
    weir_graph again = {0};
    reading.limits = &WEIR_DOCUMENT_LIMITS;
    if (weir_document_read(&reading, &(weir_framing){.format = format}, weir_buffer_slice(&text),
                           &(weir_prefixes){.arena = &self->arena}, &again) != WEIR_OK ||
        checksum_of(&self->arena, &again) != expected) {
        fprintf(stderr, "%s does not come back: %s\n%s\n", weir_format_name(format),
                self->error.message, weir_buffer_string(&text));
        abort();
    }
}

static void read_events(trial *self, weir_slice text, const weir_mapping *mapping,
                        weir_shapes *shapes, uint64_t *sum)
{
    const weir_framing framing = {
        .format = self->format,
        .topic = WEIR_SLICE("site/t1"),
        .boundary = {text.length % 2 ? WEIR_BOUNDARY_LINE : WEIR_BOUNDARY_MESSAGE, 0}};
    weir_reading reading = reading_for(self);
    weir_message message = {0};
    reading.mapping = mapping;
    reading.shapes = shapes;
    *sum = 0;
    if (!is_good(self, weir_message_read(&reading, &framing, text, 1, &message))) return;
    WEIR_EACH (event, &message.events) *sum += checksum_of(&self->arena, &event->graph);
    if (message.events.items) check_writers(self, &message.events.items[0].graph);
}

/* The second reading meets the shapes and the contexts that the first has left. */
static void fuzz_rdf(trial *self, weir_slice text)
{
    weir_shapes shapes = {0};
    uint64_t sums[2];
    for (size_t i = 0; i < WEIR_COUNT(sums); i++) read_events(self, text, NULL, &shapes, &sums[i]);
    assert(sums[0] == sums[1]);
    weir_shapes_free(&shapes);

    weir_reading reading = reading_for(self);
    weir_graph graph = {0};
    reading.base = WEIR_SLICE("http://example.org/a/b?c");
    if (!is_good(self, weir_document_read(&reading, &(weir_framing){.format = self->format}, text,
                                          &(weir_prefixes){.arena = &self->arena}, &graph))) {
        return;
    }
    check_writers(self, &graph);
    if (self->format != WEIR_N3) return;
    weir_graph slow = {0};
    reading = reading_for(self);
    reading.base = WEIR_SLICE("http://example.org/a/b?c");
    assert(weir_n3_read(&reading, weir_skip_bom(text), (weir_position){1, 1},
                        &(weir_prefixes){.arena = &self->arena}, &slow) == WEIR_OK);
    assert(checksum_of(&self->arena, &slow) == checksum_of(&self->arena, &graph));
}

static void fuzz_records(trial *self, weir_slice text)
{
    static const char yaml[] = "{subject: 'x:{topic.2}/{id}', type: ['<x:T>', '{kind}'], "
                               "properties: {a: '{a.b}', b: 'p {temp} q',"
                               " c: {value: '{ts}', type: xsd:dateTime}, d: {value: '{temp}', "
                               "type: xsd:int}, e: {iri: '{tags}'}}}";
    weir_tree *tree;
    const weir_mapping *mapping;
    uint64_t sum;
    weir_format_of_text(text);
    read_events(self, text, NULL, NULL, &sum);
    assert(weir_yaml_parse(&self->arena, weir_slice_of(yaml), &tree, &self->error) == WEIR_OK);
    assert(weir_mapping_compile(&self->arena, &self->prefixes, tree, &mapping, &self->error) ==
           WEIR_OK);
    read_events(self, text, mapping, NULL, &sum);
}

static size_t count_cut(trial *self, const weir_cuts *cuts)
{
    size_t count = 0;
    WEIR_EACH (cut, cuts) {
        checksum_of(&self->arena, &cut->event.graph);
        count += cut->event.graph.count + 1;
    }
    return count;
}

/* Each line is a message of Turtle. Its length says whether time passes, or it is taken back. */
static void fuzz_boundaries(trial *self, weir_slice text)
{
    const weir_boundary_kind kind = (weir_boundary_kind)(WEIR_BOUNDARY_SUBJECT + text.length % 5);
    const weir_framing framing = {.format = WEIR_N3,
                                  .boundary = {kind, kind == WEIR_BOUNDARY_COUNT ? 3 : 0}};
    weir_assembly *assembly = weir_assembly_create(framing.boundary);
    size_t sent_count = 0;
    size_t cut_count = 0;
    for (weir_time now = 0; text.length || weir_assembly_measure(assembly).count;
         now += text.length ? 1 : 100) {
        const weir_slice line = weir_slice_split(&text, '\n');
        weir_reading reading = reading_for(self);
        weir_message message = {0};
        weir_cuts cuts = {0};
        if (line.length % 4 == 0) {
            weir_assembly_expire(assembly, &reading, now, 2, &cuts);
            cut_count += count_cut(self, &cuts);
            weir_assembly_commit(assembly);
        }
        cuts.count = 0;
        if (!is_good(self, weir_message_read(&reading, &framing, line, 1, &message)) ||
            !message.parts.triples.count) {
            continue;
        }
        const size_t waiting = weir_assembly_measure(assembly).count;
        if (weir_assembly_add(assembly, &reading, &message.parts, now, &cuts) != WEIR_OK ||
            line.length % 7 == 0) {
            weir_assembly_roll_back(assembly);
            assert(weir_assembly_measure(assembly).count == waiting);
            continue;
        }
        sent_count += message.parts.triples.count;
        cut_count += count_cut(self, &cuts);
        weir_assembly_commit(assembly);
    }
    assert(cut_count >= sent_count); /* Nothing is lost, if each cut stands for one marker too. */
    weir_assembly_destroy(assembly);
}

/* Whole, and a few bytes at a time. */
static void fuzz_unpacker(trial *self, weir_slice bytes)
{
    const weir_slice encoding = weir_slice_of(bytes.length % 3 == 0 ? "windows-1252" : "");
    weir_slice whole = bytes;
    const weir_status status =
        weir_unpack_message(&self->arena, encoding, UINT32_MAX, &whole, &self->error);
    weir_unpacker unpacker = {.encoding = encoding};
    weir_buffer text = {.arena = &self->arena};
    weir_status piecemeal = WEIR_OK;
    while (piecemeal == WEIR_OK && bytes.length) {
        weir_slice some = {bytes.data, bytes.length < 7 ? bytes.length : 7};
        bytes = weir_slice_after(bytes, some.length);
        while (piecemeal == WEIR_OK && some.length) {
            piecemeal = weir_unpack(&unpacker, &some, !bytes.length, &text, &self->error);
        }
    }
    assert((status == WEIR_OK) == (piecemeal == WEIR_OK));
    assert(status != WEIR_OK || weir_slice_equal(whole, weir_buffer_slice(&text)));
    weir_unpacker_free(&unpacker);
}

static void fuzz_rules(trial *self, weir_slice text)
{
    weir_rule_set set = {0};
    const weir_rule *culprit;
    if (is_good(self, weir_rules_parse(&self->arena, &self->prefixes, text, &set, &self->error))) {
        is_good(self, weir_rule_set_stratify(&set, &culprit, &self->error));
    }
}

/* What compiles must also compile from its stored form, or a data folder would not open. */
static void fuzz_definitions(trial *self, weir_slice text)
{
    weir_tree *tree;
    if (weir_yaml_parse(&self->arena, text, &tree, &self->error) != WEIR_OK) return;
    tree->name = WEIR_SLICE("a");
    for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        weir_definition *definition;
        if (weir_definition_compile(kind, tree, &self->prefixes, &definition, &self->error) !=
            WEIR_OK) {
            continue;
        }
        weir_buffer stored = {.arena = &self->arena};
        weir_encode_definition(&stored, definition);
        weir_definition_free(definition);
        assert(weir_decode_definition(&(weir_decoder){weir_buffer_slice(&stored), false},
                                      &definition, &self->error) == WEIR_OK);
        weir_definition_free(definition);
    }
}

/* A source or a sink is stored as its text, which must compile again. */
static void fuzz_connectors(trial *self, weir_slice text)
{
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        weir_tree *tree;
        weir_connector_spec *spec;
        weir_connector_spec *again;
        if (weir_yaml_parse(&self->arena, text, &tree, &self->error) != WEIR_OK) return;
        tree->name = WEIR_SLICE("a");
        weir_access_read(&(weir_provenance){&self->arena, "/etc", &self->error}, tree,
                         &(weir_access){0});
        if (weir_connector_compile(role, tree, "/etc", &self->prefixes, &spec, &self->error) !=
            WEIR_OK) {
            continue;
        }
        weir_reading reading = reading_for(self);
        assert(weir_json_parse(&reading, spec->text, &tree) == WEIR_OK);
        tree->name = spec->name;
        assert(weir_connector_compile(role, tree, "", &self->prefixes, &again, &self->error) ==
               WEIR_OK);
        assert(weir_slice_equal(again->text, spec->text));
        weir_connector_spec_free(spec);
        weir_connector_spec_free(again);
    }
}

/* What another server may answer, and a key that may be anything. */
static void fuzz_protocols(trial *self, weir_slice text)
{
    weir_reading reading = reading_for(self);
    weir_message message = {0};
    weir_graph graph = {0};
    weir_framing framing = {.format = WEIR_TRIG, .is_trs = true};
    is_good(self, weir_message_read(&reading, &framing, text, 1, &message));
    if (weir_document_read(&reading, &framing, text, &(weir_prefixes){.arena = &self->arena},
                           &graph) != WEIR_OK) {
        graph.count = 0;
    }
    weir_trs_changes changes = {0};
    weir_trs_read_segment(&self->arena, &graph, &changes, &(weir_slice){0}, &self->error);
    weir_trs_last_changes(&self->arena, &changes, NULL);
    weir_trs_read_page(&self->arena,
                       &(weir_response){.url = WEIR_SLICE("http://h/a"), .links = text}, &graph);
    weir_slice topic;
    if (weir_fill_placeholders(&self->arena, WEIR_SLICE("{key}"), WEIR_IN_TOPIC,
                               &(weir_event){.key = text}, &topic, &self->error) != WEIR_OK) {
        return;
    }
    weir_buffer key = {.arena = &self->arena};
    assert(strcspn(topic.data, "/+#$\r\n") == topic.length &&
           weir_put_percent_decoded(&key, topic));
    assert(weir_slice_equal(weir_buffer_slice(&key), text));
}

/* What parses is run, within a budget, on a small dataset that has every kind of axiom. */
static void fuzz_sparql(trial *self, weir_slice text)
{
    const weir_slice data = WEIR_SLICE("INSERT DATA { :a a :A; :p :b, 1, 'x'@en; :q (2.5 1e0) . :b "
                                       ":p :a . GRAPH :g { :b :q '2026-01-01'^^xsd:date ."
                                       ":A rdfs:subClassOf :B . :p a owl:TransitiveProperty; "
                                       "owl:inverseOf :r . :a owl:sameAs :c } }");
    const weir_sparql_options options = {
        .arena = &self->arena, .prefixes = &self->prefixes, .error = &self->error};
    weir_quad_store *store = weir_quad_store_create(NULL);
    weir_draft draft = {.store = store, .commit = WEIR_PRESENT};
    weir_budget budget = weir_budget_of(20000);
    weir_solving solving = {
        .arena = &self->arena, .budget = &budget, .is_standard = text.length % 2};
    const weir_asking asking = {
        .infers = text.length % 3 == 0,
        .graph_format = WEIR_TURTLE,
        .prefixes = &self->prefixes,
        .results_format = (weir_results_format)(text.length / 2 % WEIR_RESULTS_FORMAT_COUNT)};
    const weir_query *query;
    weir_update update;
    assert(weir_update_parse(&options, data, &update) == WEIR_OK);
    weir_update_run(&update, asking.graphs, &draft, &solving, &self->error);
    if (!weir_sparql_is_update(text) && is_good(self, weir_query_parse(&options, text, &query))) {
        weir_answer(query, &asking, &draft, &solving, &(weir_buffer){.arena = &self->arena},
                    &self->error);
    } else if (is_good(self, weir_update_parse(&options, text, &update))) {
        weir_update_run(&update, asking.graphs, &draft, &solving, &self->error);
    }
    weir_draft_free(&draft);
    weir_quad_store_destroy(store);
}

/* A fence must hold just the points that SPARQL finds it to intersect. */
static void fuzz_places(trial *self, weir_slice text)
{
    weir_reading reading = {.arena = &self->arena, .limits = &self->limits, .error = &self->error};
    is_good(self, weir_geojson_read(&reading, &self->prefixes, text, &(weir_graph){0}));
    weir_geometry *fence;
    weir_geometry *point;
    if (weir_geometry_read(text, &fence, &self->error) != WEIR_OK) return;
    weir_geometry_read(WEIR_SLICE("POINT(1 1)"), &point, &self->error);
    bool holds;
    if (weir_geometry_relate(point, WEIR_SF_INTERSECTS, fence, &holds)) {
        assert(holds == weir_geometry_covers(
                            fence, &(weir_location){.surface = WEIR_ON_EARTH, .at = {1, 1}}));
    }
    weir_geometry_relate(fence, WEIR_SF_TOUCHES, fence, &holds);
    weir_geometry_distance(fence, point, false);
    weir_boxes boxes = {0};
    weir_boxes_add(&boxes, weir_geometry_box(fence), fence);
    weir_boxes_free(&boxes);
    weir_geometry_free(fence);
    weir_geometry_free(point);
}

/* A document, and each of its words as a tag and as a pattern, which must cover itself. */
static void fuzz_rfid(trial *self, weir_slice text)
{
    weir_reading reading = reading_for(self);
    weir_message message = {0};
    const weir_framing framing = {.format = WEIR_JSONLD, .is_epcis = true};
    if (is_good(self, weir_message_read(&reading, &framing, text, 1, &message))) {
        WEIR_EACH (event, &message.events) checksum_of(&self->arena, &event->graph);
    }
    weir_tag_pattern last = {0};
    while (text.length) {
        const weir_slice word = weir_slice_split(&text, '"');
        const weir_rfid_tag tag =
            weir_rfid_tag_of(&self->arena, weir_term_string(&self->arena, word));
        weir_tag_pattern pattern;
        weir_rfid_tag_keys(&self->arena, &tag);
        if (last.text.length) weir_tag_pattern_fits(&last, &tag);
        if (weir_tag_pattern_read(&self->arena, word, &pattern, &self->error) != WEIR_OK) continue;
        assert(weir_tag_pattern_read(&self->arena, pattern.text, &last, &self->error) == WEIR_OK);
        assert(weir_tag_pattern_covers(&last, &pattern) &&
               weir_tag_pattern_covers(&pattern, &last));
        weir_tag_pattern_key(&self->arena, &pattern);
    }
}

static const struct target {
    const char *name;
    void (*run)(trial *self, weir_slice text);
    weir_format format;
} targets[] = {
    {"trig", fuzz_rdf, WEIR_TRIG},
    {"nquads", fuzz_rdf, WEIR_NQUADS},
    {"n3", fuzz_rdf, WEIR_N3},
    {"jsonld", fuzz_rdf, WEIR_JSONLD},
    {"rdfxml", fuzz_rdf, WEIR_RDFXML},
    {"en", fuzz_rdf, WEIR_EN},
    {"json", fuzz_records, WEIR_ANY_JSON},
    {"csv", fuzz_records, WEIR_CSV},
    {"boundaries", fuzz_boundaries, 0},
    {"unpacker", fuzz_unpacker, 0},
    {"rules", fuzz_rules, 0},
    {"definitions", fuzz_definitions, 0},
    {"connectors", fuzz_connectors, 0},
    {"protocols", fuzz_protocols, 0},
    {"sparql", fuzz_sparql, 0},
    {"places", fuzz_places, 0},
    {"rfid", fuzz_rfid, 0},
};

static const struct target *chosen;

int LLVMFuzzerInitialize(const int *count, char ***words)
{
    (void)count, (void)words;
    for (size_t i = 0; i < WEIR_COUNT(targets); i++) {
        if (weir_slice_is(weir_slice_of(getenv("WEIR_FUZZ_TARGET")), targets[i].name)) {
            chosen = &targets[i];
        }
    }
    assert(chosen != NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trial self = {.limits = WEIR_DEFAULT_LIMITS, .format = chosen->format};
    self.limits.body = 1 << 20;
    self.prefixes.arena = &self.arena;
    weir_prefixes_add_usual(&self.prefixes);
    weir_contexts_set(&self.contexts, (weir_context_document){
                                          WEIR_SLICE("x:c"),
                                          WEIR_SLICE("{\"@context\": {\"@vocab\": \"x:\", \"id\": "
                                                     "\"@id\", \"T\": {\"@context\": \"x:c\"}}}"),
                                          false});
    chosen->run(&self, (weir_slice){(const char *)data, size});
    weir_contexts_free(&self.contexts);
    weir_arena_free(&self.arena);
    return 0;
}

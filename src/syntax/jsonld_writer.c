#include "syntax/jsonld_writer.h"

#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"

typedef struct {
    weir_buffer out, name;
    const weir_prefixes *prefixes;
    bool used[WEIR_SHORTENING_MAX];
    bool barred[WEIR_SHORTENING_MAX];
    bool on_one_line;
} writer;

static size_t prefix_named(const writer *self, weir_slice name)
{
    for (size_t i = 0; i < self->prefixes->all.count && i < WEIR_SHORTENING_MAX; i++) {
        if (weir_slice_equal(self->prefixes->all.items[i]->name, name)) return i;
    }
    return SIZE_MAX;
}

/* With `geo` in the context, a reader would take the IRI <geo:48.2,16.4> for a compact one. */
static void bar_scheme(writer *self, weir_term term)
{
    if (!weir_term_is(term, WEIR_IRI) && !weir_term_is(term, WEIR_TYPED)) return;
    weir_slice iri = weir_term_is(term, WEIR_IRI) ? weir_node_text(term) : weir_term_datatype(term);
    const weir_slice scheme = weir_slice_split(&iri, ':');
    if (weir_slice_starts_with(iri, WEIR_SLICE("//"))) return;
    const size_t index = prefix_named(self, scheme);
    if (index != SIZE_MAX) self->barred[index] = true;
}

/* Whether JSON-LD 1.1 would read the short form back as the same IRI. */
static bool may_shorten(const writer *self, size_t index, weir_slice local, bool in_vocabulary)
{
    const weir_prefix *prefix = self->prefixes->all.items[index];
    if (self->barred[index] || local.length == 0) return false;
    if (prefix->name.length) {
        return weir_is_one_of(prefix->iri.data[prefix->iri.length - 1], ":/?#[]@") &&
               !weir_slice_starts_with(local, WEIR_SLICE("//"));
    }
    return in_vocabulary && local.data[0] != '@' && !memchr(local.data, ':', local.length) &&
           !memchr(local.data, '#', local.length) && prefix_named(self, local) == SIZE_MAX;
}

/* The result lasts until the next call. */
static weir_slice shorten(writer *self, weir_slice iri, bool in_vocabulary)
{
    const size_t index = weir_prefixes_shorten(self->prefixes, iri);
    if (index == SIZE_MAX) return iri;
    const weir_prefix *prefix = self->prefixes->all.items[index];
    const weir_slice local = weir_slice_after(iri, prefix->iri.length);
    if (!may_shorten(self, index, local, in_vocabulary)) return iri;
    self->used[index] = true;
    self->name.length = 0;
    weir_put(&self->name, prefix->name);
    if (prefix->name.length) weir_put_char(&self->name, ':');
    weir_put(&self->name, local);
    return weir_buffer_slice(&self->name);
}

static weir_slice name_of(writer *self, weir_term resource, bool in_vocabulary)
{
    if (weir_term_is(resource, WEIR_IRI)) {
        return shorten(self, weir_node_text(resource), in_vocabulary);
    }
    self->name.length = 0;
    weir_put_text(&self->name, "_:");
    weir_put(&self->name, weir_node_text(resource));
    return weir_buffer_slice(&self->name);
}

/* Other numbers would come back from JSON with another spelling or datatype. */
static bool is_native(weir_term term)
{
    return weir_term_tag(term) == WEIR_TAG_BOOLEAN ||
           (weir_term_tag(term) == WEIR_TAG_INTEGER && llabs(weir_inline_value(term)) < INT64_C(1)
                                                                                            << 53);
}

static void put_value(writer *self, weir_term term)
{
    weir_buffer *out = &self->out;
    weir_spelling room;
    const weir_slice text = weir_term_text(term, &room);
    if (is_native(term)) {
        weir_put(out, text);
        return;
    }
    if (weir_term_is(term, WEIR_STRING)) {
        weir_put_json_string(out, text);
        return;
    }
    weir_put_char(out, '{');
    if (weir_term_is_literal(term)) {
        weir_put_json_text_field(out, "@value", text);
    } else {
        weir_put_json_text_field(out, "@id", name_of(self, term, false));
    }
    if (weir_term_is(term, WEIR_LANGUAGE)) {
        weir_put_json_text_field(out, "@language", weir_term_language_tag(term));
    } else if (weir_term_is(term, WEIR_TYPED)) {
        weir_put_json_text_field(out, "@type", shorten(self, weir_term_datatype(term), true));
    }
    weir_put_char(out, '}');
}

static const weir_quad *end_of_run(const weir_quad *first, const weir_quad *end, weir_places places)
{
    const weir_quad *quad = first;
    while (quad < end && weir_quad_agrees(quad, first, places)) quad++;
    return quad;
}

static void put_property(writer *self, const weir_quad *first, const weir_quad *end)
{
    bool is_type = weir_term_equal(first->predicate, weir_vocabulary->type);
    for (const weir_quad *quad = first; quad < end; quad++) {
        is_type = is_type && !weir_term_is_literal(quad->object);
    }
    weir_put_json_name(&self->out,
                       is_type ? WEIR_SLICE("@type") : name_of(self, first->predicate, true));
    if (end - first > 1) weir_put_char(&self->out, '[');
    for (const weir_quad *quad = first; quad < end; quad++) {
        if (quad > first) weir_put_char(&self->out, ',');
        if (is_type) {
            weir_put_json_string(&self->out, name_of(self, quad->object, true));
        } else {
            put_value(self, quad->object);
        }
    }
    if (end - first > 1) weir_put_char(&self->out, ']');
}

static void put_node(writer *self, const weir_quad *first, const weir_quad *end)
{
    weir_put_json_text_field(&self->out, "@id", name_of(self, first->subject, false));
    for (const weir_quad *next; first < end; first = next) {
        next = end_of_run(first, end, WEIR_P);
        put_property(self, first, next);
    }
}

static void open_node(writer *self)
{
    weir_put_json_comma(&self->out);
    weir_put_text(&self->out, self->on_one_line ? "{" : "\n{");
}

static void put_nodes(writer *self, const weir_quad *start, const weir_quad *end, weir_term root)
{
    for (int pass = 0; pass < 2; pass++) {
        for (const weir_quad *first = start, *next; first < end; first = next) {
            next = end_of_run(first, end, WEIR_S);
            if (weir_term_equal(first->subject, root) != (pass == 0)) continue;
            open_node(self);
            put_node(self, first, next);
            weir_put_char(&self->out, '}');
        }
    }
}

/* One subject in the default graph, or one named graph with what is said of its name, is a node by
 * itself. False if the quads are anything else. */
static bool put_lone_node(writer *self, const weir_quad *start, const weir_quad *end,
                          weir_term root)
{
    const weir_quad *const middle = end_of_run(start, end, WEIR_G);
    const weir_quad *const plain[] = {start->graph ? middle : start, start->graph ? end : middle};
    const weir_quad *const named[] = {start->graph ? start : middle, start->graph ? middle : end};
    if (plain[0] == plain[1] || plain[0]->graph ||
        end_of_run(plain[0], plain[1], WEIR_S | WEIR_G) < plain[1] ||
        (named[0] < named[1] && (!weir_term_equal(named[0]->graph, plain[0]->subject) ||
                                 end_of_run(named[0], named[1], WEIR_G) < named[1]))) {
        return false;
    }
    put_node(self, plain[0], plain[1]);
    if (named[0] == named[1]) return true;
    weir_put_text(&self->out, ",\"@graph\":[");
    put_nodes(self, named[0], named[1], root);
    weir_put_char(&self->out, ']');
    return true;
}

static void put_graphs(writer *self, const weir_graph *graph, weir_term root)
{
    const weir_quad *const end = graph->items + graph->count;
    if (put_lone_node(self, graph->items, end, root)) return;
    weir_put_text(&self->out, "\"@graph\":[");
    for (const weir_quad *first = graph->items, *next; first < end; first = next) {
        next = end_of_run(first, end, WEIR_G);
        if (first->graph) {
            open_node(self);
            weir_put_json_text_field(&self->out, "@id", name_of(self, first->graph, false));
            weir_put_text(&self->out, ",\"@graph\":[");
        }
        put_nodes(self, first, next, root);
        if (first->graph) weir_put_text(&self->out, "]}");
    }
    weir_put_char(&self->out, ']');
}

static void put_context(weir_buffer *out, const writer *self)
{
    bool is_open = false;
    for (size_t i = 0; i < WEIR_SHORTENING_MAX; i++) {
        if (!self->used[i]) continue;
        const weir_prefix *prefix = self->prefixes->all.items[i];
        if (!is_open) weir_put_text(out, "\"@context\":{");
        is_open = true;
        weir_put_json_name(out, prefix->name.length ? prefix->name : WEIR_SLICE("@vocab"));
        weir_put_json_string(out, prefix->iri);
    }
    if (is_open) weir_put_text(out, "},");
}

void weir_jsonld_write(weir_buffer *out, weir_arena *scratch, const weir_graph *graph,
                       weir_term root, const weir_prefixes *prefixes, bool on_one_line)
{
    writer self = {.out = {.arena = scratch},
                   .name = {.arena = scratch},
                   .prefixes = prefixes,
                   .on_one_line = on_one_line};
    WEIR_EACH (quad, graph) {
        for (size_t place = 0; place < 4; place++) bar_scheme(&self, quad->at[place]);
    }
    /* The body is written first, to learn which prefixes to declare. */
    const weir_graph arranged = weir_graph_arranged(scratch, graph);
    weir_put_char(&self.out, '{');
    if (arranged.count) put_graphs(&self, &arranged, root);
    weir_put_char(out, '{');
    put_context(out, &self);
    weir_put(out, weir_slice_after(weir_buffer_slice(&self.out), 1));
    weir_put_char(out, '}');
}

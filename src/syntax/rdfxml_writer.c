#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/rdfxml.h"
#include "syntax/scanner.h"
#include "syntax/xml.h"

typedef struct {
    weir_slice iri, prefix;
} xml_namespace;

typedef struct {
    weir_buffer body, declarations;
    weir_table namespaces; /* Those in `declarations`. */
    const weir_prefixes *prefixes;
    bool on_one_line;
    weir_error *error;
} writer;

/* Where the longest XML name that ends `iri` starts; its length if there is none. */
static size_t start_of_name(weir_slice iri, uint32_t greatest)
{
    size_t start = iri.length;
    uint32_t character;
    for (size_t at = 0, size; (size = weir_utf8_decode(weir_slice_after(iri, at), &character));
         at += size) {
        if (character > greatest || !weir_is_name_character(character, false)) {
            start = iri.length;
        } else if (start == iri.length && weir_is_name_character(character, true)) {
            start = at;
        }
    }
    return start;
}

/* The same for an IRI that does not end in an ASCII name. Only its last letters are tried. */
static size_t start_of_foreign_name(weir_slice iri)
{
    enum { TRIED_BYTES_MAX = 120 };
    size_t start = start_of_name(iri, 0xD7A3);
    if (iri.length - start > TRIED_BYTES_MAX) start = iri.length - TRIED_BYTES_MAX;
    for (; start < iri.length; start++) {
        const weir_slice name = weir_slice_after(iri, start);
        if (weir_is_xml_name(name) && weir_xml_parsers_take_name(name)) break;
    }
    return start;
}

static weir_slice choose_prefix(const writer *self, weir_slice iri)
{
    const size_t index = weir_prefixes_shorten(self->prefixes, iri);
    const weir_prefix *known = index == SIZE_MAX ? NULL : self->prefixes->all.items[index];
    if (known && known->iri.length == iri.length && start_of_name(known->name, 0x7F) == 0 &&
        known->name.length && !weir_slice_is(known->name, "rdf") &&
        (known->name.length < 3 || strncasecmp(known->name.data, "xml", 3) != 0)) {
        return known->name;
    }
    /* No prefix from Turtle or a config starts so. */
    return weir_arena_format(self->body.arena, "_%zu", self->namespaces.count + 1);
}

static weir_slice prefix_for(writer *self, weir_slice iri)
{
    if (weir_slice_is(iri, WEIR_RDF)) return WEIR_SLICE("rdf");
    const xml_namespace *found = weir_table_find_named(&self->namespaces, iri);
    if (found) return found->prefix;
    const xml_namespace added = {iri, choose_prefix(self, iri)};
    weir_table_add_named(&self->namespaces,
                         weir_arena_duplicate(self->body.arena, &added, sizeof added));
    weir_put_text(&self->declarations, self->on_one_line ? " xmlns:" : "\n    xmlns:");
    weir_put(&self->declarations, added.prefix);
    weir_put_text(&self->declarations, "=\"");
    weir_put_xml_text(&self->declarations, iri, WEIR_XML_ATTRIBUTE);
    weir_put_char(&self->declarations, '"');
    return added.prefix;
}

static weir_status refuse(const writer *self, const char *what, weir_slice text)
{
    return weir_fail(self->error, WEIR_UNSUPPORTED,
                     "RDF/XML cannot hold %s `%.*s`; use another format", what, WEIR_SHOW(text));
}

static weir_status put_attribute(writer *self, const char *opening, weir_slice value)
{
    weir_put_text(&self->body, opening);
    if (!weir_put_xml_text(&self->body, value, WEIR_XML_ATTRIBUTE)) {
        return refuse(self, "a character in", value);
    }
    weir_put_char(&self->body, '"');
    return WEIR_OK;
}

static weir_status put_node(writer *self, const char *opening, weir_term node)
{
    return put_attribute(self, weir_term_is(node, WEIR_BLANK) ? " rdf:nodeID=\"b" : opening,
                         weir_node_text(node));
}

static weir_status name_of(writer *self, weir_slice iri, weir_slice *name)
{
    /* Parsers differ on which other letters a name may have, so those are a last resort. */
    size_t start = start_of_name(iri, 0x7F);
    if (start == iri.length) start = start_of_foreign_name(iri);
    const weir_slice namespace = {iri.data, start};
    const weir_slice local = weir_slice_after(iri, start);
    if (local.length == 0 || (weir_slice_is(namespace, WEIR_RDF) && weir_rdfxml_is_syntax(local)) ||
        weir_slice_is(namespace, "http://www.w3.org/2000/xmlns/") ||
        !weir_put_xml_text(&(weir_buffer){.arena = self->body.arena}, namespace,
                           WEIR_XML_ATTRIBUTE)) {
        return refuse(self, "a property that does not end in an XML name of its own, such as", iri);
    }
    const weir_slice prefix = prefix_for(self, namespace);
    *name = weir_arena_format(self->body.arena, "%.*s:%.*s", (int)prefix.length, prefix.data,
                              (int)local.length, local.data);
    return WEIR_OK;
}

static weir_status put_property(writer *self, weir_term predicate, weir_term object)
{
    weir_buffer *body = &self->body;
    weir_slice name;
    WEIR_TRY(name_of(self, weir_node_text(predicate), &name));
    weir_put_text(body, self->on_one_line ? "<" : "\n    <");
    weir_put(body, name);
    if (!weir_term_is_literal(object)) {
        WEIR_TRY(put_node(self, " rdf:resource=\"", object));
        weir_put_text(body, "/>");
        return WEIR_OK;
    }
    if (weir_term_is(object, WEIR_LANGUAGE)) {
        WEIR_TRY(put_attribute(self, " xml:lang=\"", weir_term_language_tag(object)));
    }
    if (weir_term_is(object, WEIR_TYPED)) {
        WEIR_TRY(put_attribute(self, " rdf:datatype=\"", weir_term_datatype(object)));
    }
    weir_put_char(body, '>');
    if (!weir_put_xml_text(body, weir_term_text_in(body->arena, object),
                           self->on_one_line ? WEIR_XML_TEXT_ON_ONE_LINE : WEIR_XML_TEXT)) {
        return refuse(self, "the control character in a value of", weir_node_text(predicate));
    }
    weir_put_format(body, "</%s>", name.data);
    return WEIR_OK;
}

/* Writes all of one rdf:Description but the start of its tag, and moves `*quad` past it. */
static weir_status put_description(writer *self, const weir_quad **quad, const weir_quad *end)
{
    const weir_term subject = (*quad)->subject;
    WEIR_TRY(put_node(self, " rdf:about=\"", subject));
    weir_put_char(&self->body, '>');
    for (; *quad < end && weir_term_equal((*quad)->subject, subject); ++*quad) {
        WEIR_TRY(put_property(self, (*quad)->predicate, (*quad)->object));
    }
    weir_put_text(&self->body,
                  self->on_one_line ? "</rdf:Description>" : "\n  </rdf:Description>\n");
    return WEIR_OK;
}

weir_status weir_rdfxml_write(weir_buffer *out, weir_arena *scratch, const weir_graph *graph,
                              const weir_prefixes *prefixes, weir_rdfxml_form form,
                              weir_error *error)
{
    const writer fresh = {{.arena = scratch}, {.arena = scratch},       {.arena = scratch},
                          prefixes,           form == WEIR_RDFXML_LINE, error};
    const weir_graph arranged = weir_graph_arranged(scratch, graph);
    writer self = fresh;
    weir_buffer nodes = {.arena = scratch};
    for (const weir_quad *quad = arranged.items; quad && quad < arranged.items + arranged.count;) {
        self.body.length = 0;
        WEIR_TRY(put_description(&self, &quad, arranged.items + arranged.count));
        weir_put_text(&nodes, self.on_one_line ? "<rdf:Description" : "  <rdf:Description");
        if (form == WEIR_RDFXML_FRAGMENT) weir_put(&nodes, weir_buffer_slice(&self.declarations));
        weir_put(&nodes, weir_buffer_slice(&self.body));
        if (form == WEIR_RDFXML_FRAGMENT) self = fresh;
    }
    if (form != WEIR_RDFXML_FRAGMENT) {
        weir_put_text(out, WEIR_RDFXML_OPENING);
        weir_put(out, weir_buffer_slice(&self.declarations));
        weir_put_text(out, self.on_one_line ? ">" : ">\n");
    }
    weir_put(out, weir_buffer_slice(&nodes));
    if (form != WEIR_RDFXML_FRAGMENT) weir_put_text(out, WEIR_RDFXML_CLOSING);
    return WEIR_OK;
}

/* The grammar is that of section 7 of RDF 1.1 XML Syntax, run as a stack of open elements. */
#include <expat.h>
#include <inttypes.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/outline.h"
#include "syntax/rdfxml.h"
#include "syntax/scanner.h"
#include "syntax/xml.h"

/* What an open element may hold. */
typedef enum { NODES, PROPERTIES, TEXT_OR_NODE, TEXT, NOTHING, COLLECTION, LITERAL } content;

typedef struct frame {
    struct frame *outer;
    content holds;
    weir_slice base, language;
    weir_term node;        /* The one whose properties it holds, or a collection's last cell. */
    uint64_t member_count; /* Of its rdf:li. */
    weir_quad triple;      /* The one that a property element stands for. */
    weir_term reifier, datatype;
} frame;

typedef struct {
    weir_reading *reading;
    weir_source *source;
    weir_prefixes *prefixes;
    weir_graph *out;
    XML_Parser parser;
    weir_status status;
    frame *top;
    size_t depth, entity_count;
    size_t end; /* Of the root element, once that is known. */
    bool has_doctype, has_root, is_known_as_rdf;
    weir_xml_literal literal; /* Also the text of an ordinary property. */
    weir_slice last_text;     /* Where the last piece of that was written. */
    weir_term_set ids;
} reader;

/* The attributes that belong to the syntax, in the order of `syntax_names`. */
enum { ID, ABOUT, NODE_ID, RESOURCE, DATATYPE, PARSE_TYPE, SYNTAX_ATTRIBUTE_COUNT };

static const char *const syntax_names[] = {
    "ID",  "about",     "nodeID",          "resource", "datatype",    "parseType",
    "RDF", "aboutEach", "aboutEachPrefix", "bagID",    "Description", "li"};

typedef struct {
    weir_slice syntax[SYNTAX_ATTRIBUTE_COUNT];
    unsigned given;        /* A bit for each of those. */
    weir_graph properties; /* Without their subject. */
} attributes;

static size_t syntax_index(weir_slice local)
{
    size_t index = 0;
    while (index < WEIR_COUNT(syntax_names) && !weir_slice_is(local, syntax_names[index])) index++;
    return index;
}

bool weir_rdfxml_is_syntax(weir_slice local)
{
    return syntax_index(local) < WEIR_COUNT(syntax_names);
}

static weir_position here(reader *self)
{
    const XML_Index index = XML_GetCurrentByteIndex(self->parser);
    weir_locator *locator = &self->source->locator;
    const char *at = self->source->rest.data + (index > 0 ? index : 0);
    return at > locator->counted ? weir_locate(locator, at) : locator->position;
}

/* The bytes that expat is reporting. */
static weir_slice bytes_at_hand(const reader *self)
{
    const XML_Index index = XML_GetCurrentByteIndex(self->parser);
    return (weir_slice){self->source->rest.data + (index > 0 ? index : 0),
                        (size_t)XML_GetCurrentByteCount(self->parser)};
}

#define FAIL(self, ...) weir_fail((self)->reading->error, WEIR_BAD_INPUT, __VA_ARGS__)

static weir_status emit(reader *self, weir_term subject, weir_term predicate, weir_term object)
{
    return weir_reading_emit(self->reading, self->out, weir_triple(subject, predicate, object),
                             self->reading->positions ? here(self) : WEIR_NOWHERE);
}

static weir_term rdf(const reader *self, const char *local)
{
    return weir_term_joined(self->reading->arena, WEIR_IRI, WEIR_SLICE(WEIR_RDF),
                            weir_slice_of(local));
}

static bool is_rdf(weir_xml_name name, const char *local)
{
    return weir_slice_is(name.namespace, WEIR_RDF) && weir_slice_is(name.local, local);
}

/* ---- Terms */

static weir_status check_iri(reader *self, weir_term iri)
{
    const weir_slice text = weir_node_text(iri);
    if (weir_iri_is_valid(text)) return weir_reading_weigh(self->reading, text.length);
    return FAIL(self, "`%.*s` is not a valid IRI; percent-encode spaces and the like",
                WEIR_SHOW(text));
}

static weir_status resolve(reader *self, weir_slice reference, weir_term *iri)
{
    weir_arena *arena = self->reading->arena;
    *iri = weir_term_iri(arena, weir_resolve(arena, self->top->base, reference));
    return check_iri(self, *iri);
}

/* `allowed` is the one name of the syntax that may stand here, or "". */
static weir_status iri_of_name(reader *self, weir_xml_name name, const char *allowed,
                               weir_term *iri)
{
    if (name.namespace.length == 0) {
        return FAIL(
            self,
            "`%.*s` has no namespace, so this is not RDF/XML, the one kind of XML that weir reads",
            WEIR_SHOW(name.local));
    }
    if (weir_slice_is(name.namespace, WEIR_RDF) && weir_rdfxml_is_syntax(name.local) &&
        !weir_slice_is(name.local, allowed)) {
        return FAIL(self, "rdf:%.*s is not allowed here", WEIR_SHOW(name.local));
    }
    *iri = weir_term_joined(self->reading->arena, WEIR_IRI, name.namespace, name.local);
    return check_iri(self, *iri);
}

static weir_status check_name(reader *self, weir_slice name)
{
    if (weir_is_xml_name(name)) return WEIR_OK;
    return FAIL(self, "`%.*s` cannot be an rdf:ID or an rdf:nodeID; it must be an XML name",
                WEIR_SHOW(name));
}

static weir_status iri_of_id(reader *self, weir_slice id, weir_term *iri)
{
    weir_arena *arena = self->reading->arena;
    WEIR_TRY(check_name(self, id));
    WEIR_TRY(resolve(self, weir_arena_format(arena, "#%s", id.data), iri));
    if (weir_term_set_add(arena, &self->ids, *iri)) return WEIR_OK;
    return FAIL(self, "the rdf:ID `%.*s` is used twice", WEIR_SHOW(id));
}

/* Expat does not say where an attribute is, but with no entity about, it is where its text is. */
static void note_reference(const reader *self, weir_slice value, weir_term node)
{
    const weir_slice tag = bytes_at_hand(self);
    const size_t offset = weir_slice_find(tag, value);
    if (value.length && offset != SIZE_MAX && weir_slice_find(tag, WEIR_SLICE("&")) == SIZE_MAX &&
        weir_slice_find(weir_slice_after(tag, offset + 1), value) == SIZE_MAX &&
        !self->has_doctype) {
        weir_outline_iri(self->reading->outline, node,
                         (weir_slice){tag.data + offset, value.length}, WEIR_RUN_XML_IRI);
    }
}

/* The node that the attribute `reference`, or else rdf:nodeID, names; or a new one. */
static weir_status node_of(reader *self, const attributes *given, size_t reference, weir_term *node)
{
    if (given->syntax[reference].data) {
        WEIR_TRY(resolve(self, given->syntax[reference], node));
        if (self->reading->outline) note_reference(self, given->syntax[reference], *node);
        return WEIR_OK;
    }
    const weir_slice label = given->syntax[NODE_ID];
    *node = label.data ? weir_reading_labelled_blank(self->reading, label)
                       : weir_reading_new_blank(self->reading);
    return label.data ? check_name(self, label) : WEIR_OK;
}

static weir_term text_literal(const reader *self, weir_slice text)
{
    const weir_slice language = self->top->language;
    return language.length ? weir_term_language(self->reading->arena, text, language)
                           : weir_term_string(self->reading->arena, text);
}

/* ---- Attributes */

static weir_status read_xml_attributes(reader *self, const char **pairs)
{
    for (; *pairs; pairs += 2) {
        const weir_xml_name name = weir_xml_name_of(pairs[0]);
        const weir_slice value = weir_slice_of(pairs[1]);
        weir_term base;
        WEIR_TRY(weir_reading_weigh(self->reading, name.namespace.length + value.length));
        if (!weir_slice_is(name.namespace, WEIR_XML_NAMESPACE)) continue;
        if (weir_slice_is(name.local, "base")) {
            WEIR_TRY(resolve(self, value, &base));
            self->top->base = weir_node_text(base);
            if (self->top->base.length > WEIR_BASE_MAX) {
                return FAIL(self, "a base may have %d bytes", WEIR_BASE_MAX);
            }
        } else if (weir_slice_is(name.local, "lang")) {
            if (value.length && !weir_is_language_tag(value)) {
                return FAIL(self, "`%.*s` is not a language tag, such as en-GB", WEIR_SHOW(value));
            }
            self->top->language = weir_arena_copy(self->reading->arena, value);
        }
    }
    return WEIR_OK;
}

static weir_status read_attribute(reader *self, weir_xml_name name, weir_slice value,
                                  attributes *all)
{
    const weir_slice lead = name.prefix.length ? name.prefix : name.local;
    if (lead.length >= 3 && weir_slice_is_folded((weir_slice){lead.data, 3}, "xml")) return WEIR_OK;
    const size_t index = syntax_index(name.local);
    if (name.namespace.length == 0 && (index == ID || index == ABOUT || index == RESOURCE ||
                                       index == PARSE_TYPE || weir_slice_is(name.local, "type"))) {
        name.namespace = WEIR_SLICE(WEIR_RDF); /* As documents of 1999 have them. */
    }
    if (index < SYNTAX_ATTRIBUTE_COUNT && weir_slice_is(name.namespace, WEIR_RDF)) {
        all->syntax[index] = value;
        all->given |= 1U << index;
        return WEIR_OK;
    }
    weir_quad property = {.object = text_literal(self, value)};
    WEIR_TRY(weir_reading_weigh(self->reading, self->top->language.length));
    WEIR_TRY(iri_of_name(self, name, "", &property.predicate));
    if (is_rdf(name, "type")) WEIR_TRY(resolve(self, value, &property.object));
    WEIR_ARENA_PUSH(self->reading->arena, &all->properties, property);
    return WEIR_OK;
}

/* Fails if it has a syntax attribute that is not `allowed`, or more than one that is `exclusive`.
 */
static weir_status check_attributes(reader *self, const attributes *all, unsigned allowed,
                                    unsigned exclusive)
{
    const unsigned rivals = all->given & exclusive;
    const unsigned wrong = (all->given & ~allowed) | (rivals & (rivals - 1));
    if (!wrong) return WEIR_OK;
    return FAIL(self, "rdf:%s is not allowed on this element, or beside its other attributes",
                syntax_names[__builtin_ctz(wrong)]);
}

static weir_status emit_attributes(reader *self, weir_term subject, const attributes *all)
{
    WEIR_EACH (property, &all->properties) {
        WEIR_TRY(emit(self, subject, property->predicate, property->object));
    }
    return WEIR_OK;
}

/* ---- Elements */

static weir_status give_object(reader *self, frame *property, weir_term object)
{
    const weir_quad triple = property->triple;
    const weir_term reifier = property->reifier;
    WEIR_TRY(emit(self, triple.subject, triple.predicate, object));
    if (!reifier) return WEIR_OK;
    WEIR_TRY(emit(self, reifier, weir_vocabulary->type, rdf(self, "Statement")));
    WEIR_TRY(emit(self, reifier, rdf(self, "subject"), triple.subject));
    WEIR_TRY(emit(self, reifier, rdf(self, "predicate"), triple.predicate));
    return emit(self, reifier, rdf(self, "object"), object);
}

static weir_status extend_collection(reader *self, frame *collection, weir_term next)
{
    const weir_term last = collection->node;
    collection->node = next;
    return last ? emit(self, last, weir_vocabulary->rest, next)
                : give_object(self, collection, next);
}

static weir_status open_node(reader *self, weir_xml_name name, const attributes *all)
{
    const unsigned naming = 1U << ID | 1U << ABOUT | 1U << NODE_ID;
    frame *outer = self->top->outer;
    weir_term *node = &self->top->node;
    weir_term type;
    self->top->holds = PROPERTIES;
    WEIR_TRY(iri_of_name(self, name, "Description", &type));
    WEIR_TRY(check_attributes(self, all, naming, naming));
    WEIR_TRY(all->syntax[ID].data ? iri_of_id(self, all->syntax[ID], node)
                                  : node_of(self, all, ABOUT, node));
    if (outer->holds == TEXT_OR_NODE) {
        if (weir_slice_trim(weir_buffer_slice(&self->literal.text)).length) {
            return FAIL(self, "a property holds text or a node, not both; for markup, use "
                              "rdf:parseType=\"Literal\"");
        }
        outer->holds = NOTHING;
        WEIR_TRY(give_object(self, outer, *node));
    } else if (outer->holds == COLLECTION) {
        WEIR_TRY(extend_collection(self, outer, weir_reading_new_blank(self->reading)));
        WEIR_TRY(emit(self, outer->node, weir_vocabulary->first, *node));
    }
    if (!is_rdf(name, "Description")) WEIR_TRY(emit(self, *node, weir_vocabulary->type, type));
    return emit_attributes(self, *node, all);
}

static weir_status open_parsed_property(reader *self, const attributes *all)
{
    frame *top = self->top;
    const weir_slice parse_type = all->syntax[PARSE_TYPE];
    top->holds = weir_slice_is(parse_type, "Resource")     ? PROPERTIES
                 : weir_slice_is(parse_type, "Collection") ? COLLECTION
                                                           : LITERAL;
    if (top->holds != PROPERTIES) return WEIR_OK;
    top->node = weir_reading_new_blank(self->reading);
    return give_object(self, top, top->node);
}

static weir_status open_property(reader *self, weir_xml_name name, const attributes *all)
{
    const unsigned forms = 1U << NODE_ID | 1U << RESOURCE | 1U << DATATYPE | 1U << PARSE_TYPE;
    frame *top = self->top;
    top->triple.subject = top->outer->node;
    self->literal.text.length = 0;
    WEIR_TRY(iri_of_name(self, name, "li", &top->triple.predicate));
    if (is_rdf(name, "li")) {
        top->triple.predicate = rdf(
            self,
            weir_arena_format(self->reading->arena, "_%" PRIu64, ++top->outer->member_count).data);
    }
    WEIR_TRY(check_attributes(self, all, forms | 1U << ID, forms));
    if (all->properties.count) {
        WEIR_TRY(check_attributes(self, all, 1U << NODE_ID | 1U << RESOURCE | 1U << ID, 0));
    }
    if (all->syntax[ID].data) WEIR_TRY(iri_of_id(self, all->syntax[ID], &top->reifier));
    if (all->syntax[PARSE_TYPE].data) return open_parsed_property(self, all);
    top->holds = all->syntax[DATATYPE].data ? TEXT : TEXT_OR_NODE;
    if (top->holds == TEXT) return resolve(self, all->syntax[DATATYPE], &top->datatype);
    if (!(all->given & forms) && all->properties.count == 0) return WEIR_OK;
    weir_term object;
    top->holds = NOTHING;
    WEIR_TRY(node_of(self, all, RESOURCE, &object));
    WEIR_TRY(give_object(self, top, object));
    return emit_attributes(self, object, all);
}

static weir_status open_element(reader *self, const char *reported, const char **pairs)
{
    frame *outer = self->top;
    /* A node and its property make one level, as a pair of brackets does in other formats. */
    WEIR_TRY(weir_reading_check_depth(self->reading, ++self->depth / 2));
    if (outer->holds == LITERAL) {
        return weir_reading_weigh(self->reading,
                                  weir_xml_literal_open(&self->literal, reported, pairs));
    }
    if (outer->holds == TEXT || outer->holds == NOTHING) {
        return FAIL(self, "this property has its value already, so no element can stand here");
    }
    const frame opened = {.outer = outer, .base = outer->base, .language = outer->language};
    self->top = weir_arena_duplicate(self->reading->arena, &opened, sizeof opened);
    self->has_root = true;
    attributes all = {0};
    WEIR_TRY(weir_reading_weigh(self->reading, sizeof opened / 2));
    WEIR_TRY(read_xml_attributes(self, pairs));
    const weir_xml_name name = weir_xml_name_of(reported);
    weir_term ignored;
    if (name.namespace.length == 0) return iri_of_name(self, name, "", &ignored);
    for (; *pairs; pairs += 2) {
        WEIR_TRY(read_attribute(self, weir_xml_name_of(pairs[0]), weir_slice_of(pairs[1]), &all));
    }
    if (outer->holds == PROPERTIES) return open_property(self, name, &all);
    if (outer->outer || !is_rdf(name, "RDF")) return open_node(self, name, &all);
    return all.given || all.properties.count ? FAIL(self, "rdf:RDF cannot have this attribute")
                                             : WEIR_OK;
}

static weir_status give_literal(reader *self, weir_term literal)
{
    weir_outline *outline = self->reading->outline;
    if (outline && self->top->holds != LITERAL && !self->top->reifier && !self->has_doctype &&
        weir_slice_equal(self->last_text, weir_buffer_slice(&self->literal.text))) {
        weir_outline_literal(outline, literal, self->last_text, WEIR_RUN_XML_TEXT);
    }
    return give_object(self, self->top, literal);
}

static weir_status close_element(reader *self, const char *reported)
{
    weir_arena *arena = self->reading->arena;
    frame *top = self->top;
    const weir_slice text = weir_buffer_slice(&self->literal.text);
    self->depth--;
    if (self->literal.depth) {
        weir_xml_literal_close(&self->literal, reported);
        return WEIR_OK;
    }
    if (self->depth == 0 && !self->is_known_as_rdf) {
        return FAIL(
            self,
            "this XML does not declare the rdf: namespace, so weir does not take it "
            "for RDF/XML, the one kind of XML that it reads; if it is, give the format rdfxml");
    }
    weir_status status = WEIR_OK;
    if (top->holds == COLLECTION) {
        status = extend_collection(self, top, weir_vocabulary->nil);
    } else if (top->holds == TEXT_OR_NODE) {
        status = give_literal(self, text_literal(self, text));
    } else if (top->holds == TEXT || top->holds == LITERAL) {
        const weir_slice datatype =
            top->datatype ? weir_node_text(top->datatype) : WEIR_SLICE(WEIR_RDF "XMLLiteral");
        status = give_literal(self, weir_term_typed(arena, text, datatype));
    }
    self->top = top->outer;
    return status;
}

static weir_status add_text(reader *self, weir_slice text)
{
    const content holds = self->top->holds;
    if (holds == LITERAL) {
        weir_put_xml_text(&self->literal.text, text, WEIR_XML_TEXT);
    } else if (holds == TEXT || holds == TEXT_OR_NODE) {
        weir_put(&self->literal.text, text);
        if (self->reading->outline) self->last_text = bytes_at_hand(self);
    } else if (weir_slice_trim(text).length) {
        return FAIL(
            self,
            "the text `%.*s` belongs to no property; in RDF/XML, nodes and properties alternate",
            WEIR_SHOW(weir_slice_trim(text)));
    }
    return weir_reading_weigh(self->reading, text.length + 1);
}

/* ---- Expat's calls. Some may still come after it has been told to stop. */

static bool is_running(const reader *self)
{
    return self->status == WEIR_OK && self->end == 0;
}

static void note(reader *self, weir_status status)
{
    self->status = status;
    if (status != WEIR_OK) weir_reading_locate(self->reading, status, here(self));
    if (!is_running(self)) XML_StopParser(self->parser, XML_FALSE);
}

static void on_start(void *self, const char *name, const char **pairs)
{
    if (is_running(self)) note(self, open_element(self, name, pairs));
}

static void on_end(void *context, const char *name)
{
    reader *self = context;
    if (!is_running(self)) return;
    if (self->depth == 1) {
        self->end = (size_t)XML_GetCurrentByteIndex(self->parser) +
                    (size_t)XML_GetCurrentByteCount(self->parser);
    }
    note(self, close_element(self, name));
}

static void on_text(void *self, const char *text, int length)
{
    if (is_running(self)) note(self, add_text(self, (weir_slice){text, (size_t)length}));
}

static void on_comment(void *context, const char *text)
{
    reader *self = context;
    if (!is_running(self) || self->top->holds != LITERAL) return;
    weir_put_format(&self->literal.text, "<!--%s-->", text);
    note(self, weir_reading_weigh(self->reading, strlen(text) + 1));
}

static void on_instruction(void *context, const char *target, const char *text)
{
    reader *self = context;
    if (!is_running(self) || self->top->holds != LITERAL) return;
    weir_put_format(&self->literal.text, "<?%s%s%s?>", target, *text ? " " : "", text);
    note(self, weir_reading_weigh(self->reading, strlen(target) + strlen(text)));
}

static void on_namespace(void *context, const char *prefix, const char *iri)
{
    reader *self = context;
    const weir_slice name = weir_slice_of(prefix);
    self->is_known_as_rdf |= weir_slice_is(weir_slice_of(iri), WEIR_RDF);
    const weir_scanner in = {.at = name.data, .end = prefix ? prefix + name.length : NULL};
    if (!self->prefixes || !prefix || !weir_iri_is_valid(weir_slice_of(iri)) ||
        weir_scan_peek_name(&in).length < name.length) {
        return;
    }
    weir_prefixes_set(self->prefixes, weir_arena_copy(self->reading->arena, name),
                      weir_arena_copy(self->reading->arena, weir_slice_of(iri)));
}

/* Expat bounds what entities expand to. It recurses for each that is within another. */
static void on_entity(void *context, const char *name, int is_parameter, const char *value,
                      int length, const char *base, const char *system_id, const char *public_id,
                      const char *notation)
{
    (void)is_parameter, (void)length, (void)base, (void)system_id, (void)public_id, (void)notation;
    enum { ENTITIES_MAX = 1000 };
    reader *self = context;
    if (!is_running(self)) return;
    if (!value) {
        note(self,
             FAIL(self, "the entity `%.60s` is outside the document, and weir fetches nothing",
                  name));
    } else if (++self->entity_count > ENTITIES_MAX) {
        note(self, weir_fail(self->reading->error, WEIR_TOO_LARGE,
                             "a document may declare %d entities", ENTITIES_MAX));
    }
}

static void on_doctype(void *self, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    ((reader *)self)->has_doctype = true;
}

/* Expat would pass over an entity that only such a DTD declares, and leave a hole in the text. */
static int on_outside_dtd(void *context)
{
    reader *self = context;
    note(self, FAIL(self, "its DTD is outside the document, and weir fetches nothing; remove the "
                          "DOCTYPE, or declare it standalone=\"yes\""));
    return XML_STATUS_ERROR;
}

/* What expat may still allocate for the document at hand. It spells out each attribute's namespace
 * before it reports an element, and its allocator takes no context. */
static _Thread_local size_t allowance;

static void *reallocate_for_expat(void *block, size_t size)
{
    if (size > allowance) return NULL;
    allowance -= size;
    return realloc(block, size);
}

static void *allocate_for_expat(size_t size)
{
    return reallocate_for_expat(NULL, size);
}

static enum XML_Error parse(reader *self)
{
    enum { CHUNK_MIN = 2 << 10, CHUNK_MAX = 16 << 20 };
    XML_Parser parser = self->parser;
    XML_SetUserData(parser, self);
    XML_SetHashSalt(parser, weir_hash_seed);
    XML_SetReturnNSTriplet(parser, XML_TRUE);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetCommentHandler(parser, on_comment);
    XML_SetProcessingInstructionHandler(parser, on_instruction);
    XML_SetStartNamespaceDeclHandler(parser, on_namespace);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetEntityDeclHandler(parser, on_entity);
    XML_SetNotStandaloneHandler(parser, on_outside_dtd);
    /* Expat copies what it is given, and the document may be the first of many. */
    weir_slice rest = self->source->rest;
    for (size_t size = CHUNK_MIN; rest.length; size = size < CHUNK_MAX ? 2 * size : size) {
        const size_t length = rest.length < size ? rest.length : size;
        if (XML_Parse(parser, rest.data, (int)length, length == rest.length) != XML_STATUS_OK) {
            break;
        }
        rest = weir_slice_after(rest, length);
    }
    return XML_GetErrorCode(parser);
}

weir_status weir_rdfxml_read(weir_reading *reading, weir_source *source, bool must_mention_rdf,
                             weir_prefixes *prefixes, weir_graph *graph)
{
    static const XML_Memory_Handling_Suite memory = {allocate_for_expat, reallocate_for_expat,
                                                     free};
    static const char separator[] = {WEIR_XML_NAME_SEPARATOR, 0};
    allowance = (16 << 20) + WEIR_EXPANSION_MAX * source->rest.length;
    reader self = {.reading = reading,
                   .source = source,
                   .prefixes = prefixes,
                   .out = graph,
                   .is_known_as_rdf = !must_mention_rdf,
                   .parser = weir_allocated(XML_ParserCreate_MM("UTF-8", &memory, separator)),
                   .top = &(frame){.holds = NODES, .base = reading->base},
                   .literal = {.text = {.arena = reading->arena}}};
    const enum XML_Error failure = parse(&self);
    /* Comments may follow the last document. */
    if (is_running(&self) && (self.has_root || failure != XML_ERROR_NO_ELEMENTS)) {
        const bool is_bomb =
            failure == XML_ERROR_AMPLIFICATION_LIMIT_BREACH || failure == XML_ERROR_NO_MEMORY;
        self.status =
            weir_fail_at(reading->error, here(&self), is_bomb ? WEIR_TOO_LARGE : WEIR_BAD_INPUT,
                         "%s%s", is_bomb ? "" : "this is not well-formed XML: ",
                         is_bomb ? "its namespaces or entities expand to far more than its own size"
                         : failure == XML_ERROR_NO_ELEMENTS ? "it ends before its elements do"
                                                            : XML_ErrorString(failure));
    }
    XML_ParserFree(self.parser);
    source->rest = weir_slice_after(source->rest, self.end ? self.end : source->rest.length);
    return self.status;
}

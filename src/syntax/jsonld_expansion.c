#include "syntax/jsonld_expansion.h"

#include "rdf/iri.h"

/* Where an element stands. The JSON parser has bounded the tree's depth, and so the recursion. */
typedef struct {
    weir_reading *reading;
    const weir_ld_context *context;
    weir_slice property; /* The active one; null at the top. */
    bool is_in_map;
} place;

/* What an element has expanded to: the objects themselves are appended to a list. */
typedef enum { NOTHING, ONE, SEVERAL } extent;

/* A JSON object whose entries are being expanded. */
typedef struct {
    place at;
    const weir_ld_context *type_context; /* That from before its types' own were applied. */
    weir_ld_object *result;
    bool is_json, has_type_list;
} node;

#define FAIL(at, tree, ...) weir_tree_fail(tree, (at)->reading->error, __VA_ARGS__)
#define PUSH(at, vector, ...) WEIR_ARENA_PUSH((at)->reading->arena, vector, __VA_ARGS__)

static weir_status expand(place at, const weir_tree *element, weir_ld_objects *out, extent *found);

static weir_status expand_all(place at, const weir_tree *element, weir_ld_objects *out)
{
    extent ignored;
    return expand(at, element, out, &ignored);
}

static place under(const place *at, weir_slice property)
{
    return (place){at->reading, at->context, property, false};
}

/* A long @vocab or prefix is written once, and may then stand in many names. */
static weir_slice expand_iri(const place *at, weir_slice value, unsigned relative)
{
    if (weir_reading_weigh(at->reading, 0) != WEIR_OK) return (weir_slice){0};
    const weir_slice iri = weir_ld_expand_iri(at->reading->arena, at->context, value, relative);
    at->reading->weight += iri.length;
    return iri;
}

static unsigned keyword_of(const weir_ld_context *context, weir_slice key)
{
    if (key.length && key.data[0] == '@' && weir_ld_looks_like_keyword(key)) {
        return weir_ld_keyword(key);
    }
    const weir_ld_term *term = weir_ld_find(context, key);
    return term ? weir_ld_keyword(term->iri) : 0;
}

static unsigned keywords_in(const weir_ld_context *context, const weir_tree *map)
{
    unsigned keywords = 0;
    WEIR_EACH_CHILD (entry, map) keywords |= keyword_of(context, entry->name);
    return keywords;
}

static weir_ld_object *create(const place *at, unsigned keywords, weir_position position)
{
    weir_ld_object *object = WEIR_ARENA_NEW(at->reading->arena, weir_ld_object);
    at->reading->weight += sizeof *object;
    object->keywords = keywords;
    object->position = position;
    return object;
}

static bool is_node(const weir_ld_object *object)
{
    return !(object->keywords & (WEIR_LD_VALUE | WEIR_LD_LIST));
}

static bool has_only(const weir_ld_object *object, unsigned keywords)
{
    return object->properties.count == 0 && !(object->keywords & ~keywords);
}

static bool is_free_floating(const place *at)
{
    return !at->property.data || weir_slice_is(at->property, "@graph");
}

static weir_ld_object *wrap_in_graph(const place *at, weir_ld_object *object)
{
    weir_ld_object *graph = create(at, WEIR_LD_GRAPH, object->position);
    PUSH(at, &graph->graph, object);
    return graph;
}

/* 5.3 */
static weir_ld_object *expand_scalar(const place *at, const weir_tree *scalar)
{
    static const weir_ld_term no_term;
    const weir_ld_term *term = weir_ld_find(at->context, at->property);
    if (!term) term = &no_term;
    const unsigned coercion = weir_ld_keyword(term->type);
    const bool is_string = scalar->kind == WEIR_TREE_STRING;
    weir_ld_object *object = create(at, WEIR_LD_VALUE, scalar->position);
    if (is_string && coercion & (WEIR_LD_ID | WEIR_LD_VOCAB)) {
        object->keywords = WEIR_LD_ID;
        if (coercion == WEIR_LD_ID) object->written_id = scalar->text;
        object->id = expand_iri(
            at, scalar->text, WEIR_LD_BY_BASE | (coercion == WEIR_LD_VOCAB ? WEIR_LD_BY_VOCAB : 0));
        return object;
    }
    object->value = scalar;
    if (term->type.data && !coercion) {
        at->reading->weight += term->type.length;
        PUSH(at, &object->types, term->type);
    } else if (is_string) {
        object->language =
            term->overrides & WEIR_LD_LANGUAGE ? term->language : at->context->language;
        object->direction =
            term->overrides & WEIR_LD_DIRECTION ? term->direction : at->context->direction;
    }
    return object;
}

/* ---- Step 13.4: entries that are keywords */

static weir_status read_types(node *self, const weir_tree *value)
{
    const place at = {.reading = self->at.reading, .context = self->type_context};
    self->has_type_list |= value->kind == WEIR_TREE_LIST;
    WEIR_EACH_ITEM (type, value) {
        if (type->kind != WEIR_TREE_STRING) {
            return FAIL(&at, type, "invalid type value: it must be a string, or a list of strings");
        }
        PUSH(&at, &self->result->types,
             expand_iri(&at, type->text, WEIR_LD_BY_VOCAB | WEIR_LD_BY_BASE));
    }
    return WEIR_OK;
}

static weir_status read_included(node *self, const weir_tree *value)
{
    weir_ld_objects included = {0};
    WEIR_TRY(expand_all(under(&self->at, WEIR_SLICE("@included")), value, &included));
    WEIR_EACH (each, &included) {
        if (!is_node(*each)) {
            return FAIL(&self->at, value, "invalid @included value: it takes only nodes");
        }
        PUSH(&self->at, &self->result->included, *each);
    }
    return WEIR_OK;
}

static weir_status add_property(node *self, weir_ld_property property, const weir_tree *source)
{
    WEIR_EACH (value, &property.values) {
        if (!property.is_reverse || is_node(*value)) continue;
        return FAIL(&self->at, source, "invalid reverse property value: it takes only nodes");
    }
    PUSH(&self->at, &self->result->properties, property);
    return WEIR_OK;
}

static weir_status read_reverse(node *self, const weir_tree *value)
{
    weir_ld_objects maps = {0};
    if (value->kind != WEIR_TREE_MAP) {
        return FAIL(&self->at, value, "invalid @reverse value: it must be an object");
    }
    WEIR_TRY(expand_all(under(&self->at, WEIR_SLICE("@reverse")), value, &maps));
    WEIR_EACH (map, &maps) {
        WEIR_EACH (property, &(*map)->properties) {
            property->is_reverse = !property->is_reverse;
            WEIR_TRY(add_property(self, *property, value));
        }
    }
    return WEIR_OK;
}

static weir_status read_string(node *self, const weir_tree *value, const char *code,
                               weir_slice *text)
{
    *text = value->text;
    if (value->kind == WEIR_TREE_STRING) return WEIR_OK;
    return FAIL(&self->at, value, "%s: `%.*s` must be a string", code, WEIR_SHOW(value->name));
}

static weir_status read_keyword(node *self, unsigned keyword, const weir_tree *value)
{
    const place *at = &self->at;
    weir_ld_object *result = self->result;
    weir_slice text;
    if (weir_slice_is(at->property, "@reverse")) {
        return FAIL(at, value, "invalid reverse property map: it cannot hold a keyword");
    }
    if (result->keywords & keyword & ~(unsigned)(WEIR_LD_INCLUDED | WEIR_LD_TYPE)) {
        return FAIL(at, value, "colliding keywords: `%.*s` is given twice", WEIR_SHOW(value->name));
    }
    if (keyword < WEIR_LD_NEST) result->keywords |= keyword;
    switch (keyword) {
    case WEIR_LD_ID:
        WEIR_TRY(read_string(self, value, "invalid @id value", &text));
        result->id = expand_iri(at, text, WEIR_LD_BY_BASE);
        result->written_id = text;
        return WEIR_OK;
    case WEIR_LD_TYPE: return read_types(self, value);
    case WEIR_LD_GRAPH: return expand_all(under(at, WEIR_SLICE("@graph")), value, &result->graph);
    case WEIR_LD_INCLUDED: return read_included(self, value);
    case WEIR_LD_VALUE:
        result->value = value;
        if (self->is_json || value->kind < WEIR_TREE_LIST) return WEIR_OK;
        return FAIL(at, value, "invalid value object value: it cannot be an object or a list");
    case WEIR_LD_LANGUAGE:
        return read_string(self, value, "invalid language-tagged string", &result->language);
    case WEIR_LD_DIRECTION:
        return weir_ld_read_direction(value, &result->direction, at->reading->error);
    case WEIR_LD_INDEX: return read_string(self, value, "invalid @index value", &text);
    case WEIR_LD_LIST:
    case WEIR_LD_SET: return expand_all(under(at, at->property), value, &result->members);
    case WEIR_LD_REVERSE: return read_reverse(self, value);
    default: weir_reading_ignore(at->reading, value->name); return WEIR_OK;
    }
}

/* ---- Steps 13.5 to 13.14: entries that are properties */

static weir_status expand_language_map(const place *at, const weir_ld_term *term,
                                       const weir_tree *map, weir_ld_objects *out)
{
    WEIR_EACH_CHILD (entry, map) {
        WEIR_EACH_ITEM (item, entry) {
            if (item->kind == WEIR_TREE_NULL) continue;
            if (item->kind != WEIR_TREE_STRING) {
                return FAIL(at, item, "invalid language map value: it must be a string");
            }
            weir_ld_object *object = create(at, WEIR_LD_VALUE, item->position);
            object->value = item;
            if (keyword_of(at->context, entry->name) != WEIR_LD_NONE) {
                object->language = entry->name;
            }
            object->direction =
                term->overrides & WEIR_LD_DIRECTION ? term->direction : at->context->direction;
            PUSH(at, out, object);
        }
    }
    return WEIR_OK;
}

/* Steps 13.8.3.7.2 to 5: gives an object what its key in a map says of it. */
static weir_status apply_key(const place *at, const weir_ld_term *term, const weir_tree *entry,
                             weir_ld_object *object)
{
    if (term->index.data) {
        if (object->keywords & WEIR_LD_VALUE) {
            return FAIL(at, entry, "invalid value object: a value cannot be indexed by a property");
        }
        const weir_tree key = {
            .kind = WEIR_TREE_STRING, .text = entry->name, .position = entry->name_position};
        const place index = under(at, term->index);
        weir_ld_property property = {.iri = expand_iri(at, term->index, WEIR_LD_BY_VOCAB)};
        PUSH(at, &property.values,
             expand_scalar(&index, weir_arena_duplicate(at->reading->arena, &key, sizeof key)));
        PUSH(at, &object->properties, property);
    } else if (term->container & WEIR_LD_ID && !(object->keywords & WEIR_LD_ID)) {
        object->keywords |= WEIR_LD_ID;
        object->id = expand_iri(at, entry->name, WEIR_LD_BY_BASE);
    } else if (term->container & WEIR_LD_TYPE && is_node(object)) {
        object->keywords |= WEIR_LD_TYPE;
        PUSH(at, &object->types, expand_iri(at, entry->name, WEIR_LD_BY_VOCAB | WEIR_LD_BY_BASE));
    }
    return WEIR_OK;
}

static weir_status expand_keyed_map(const place *at, const weir_ld_term *term, const weir_tree *map,
                                    weir_ld_objects *out)
{
    WEIR_EACH_CHILD (entry, map) {
        place inner = {at->reading, at->context, at->property, true};
        if (term->container & WEIR_LD_TYPE) {
            if (inner.context->previous) inner.context = inner.context->previous;
            WEIR_TRY(weir_ld_apply_scoped(at->reading, &inner.context,
                                          weir_ld_find(inner.context, entry->name),
                                          WEIR_LD_FOR_TYPE_MAP, entry));
        }
        const size_t first = out->count;
        WEIR_TRY(expand_all(inner, entry, out));
        for (size_t i = first; i < out->count; i++) {
            weir_ld_object **object = &out->items[i];
            const bool is_graph = (*object)->keywords & WEIR_LD_GRAPH &&
                                  has_only(*object, WEIR_LD_GRAPH | WEIR_LD_ID | WEIR_LD_INDEX);
            if (term->container & WEIR_LD_GRAPH && !is_graph) *object = wrap_in_graph(at, *object);
            if (keyword_of(at->context, entry->name) != WEIR_LD_NONE) {
                WEIR_TRY(apply_key(at, term, entry, *object));
            }
        }
    }
    return WEIR_OK;
}

static weir_status read_property(node *self, weir_slice iri, const weir_tree *value)
{
    const place at = under(&self->at, value->name);
    const weir_ld_term *term = weir_ld_find(at.context, value->name);
    const unsigned container = term ? term->container : 0;
    weir_ld_property property = {.iri = iri, .is_reverse = term && term->is_reverse};
    extent found = SEVERAL;
    if (term && weir_ld_keyword(term->type) == WEIR_LD_JSON) {
        weir_ld_object *json = create(&at, WEIR_LD_VALUE, value->position);
        json->value = value;
        PUSH(&at, &json->types, term->type);
        PUSH(&at, &property.values, json);
    } else if (value->kind == WEIR_TREE_MAP && container & WEIR_LD_LANGUAGE) {
        WEIR_TRY(expand_language_map(&at, term, value, &property.values));
    } else if (value->kind == WEIR_TREE_MAP &&
               container & (WEIR_LD_INDEX | WEIR_LD_TYPE | WEIR_LD_ID)) {
        WEIR_TRY(expand_keyed_map(&at, term, value, &property.values));
    } else {
        WEIR_TRY(expand(at, value, &property.values, &found));
    }
    if (found == NOTHING) return WEIR_OK;
    if (container & WEIR_LD_LIST &&
        !(found == ONE && property.values.items[0]->keywords & WEIR_LD_LIST)) {
        weir_ld_object *list = create(&at, WEIR_LD_LIST, value->position);
        list->members = property.values;
        property.values = (weir_ld_objects){0};
        PUSH(&at, &property.values, list);
    }
    if (container & WEIR_LD_GRAPH && !(container & (WEIR_LD_ID | WEIR_LD_INDEX))) {
        WEIR_EACH (each, &property.values) *each = wrap_in_graph(&at, *each);
    }
    return add_property(self, property, value);
}

static weir_status read_entries(node *self, const weir_tree *map);

/* Step 14. */
static weir_status read_nested(node *self, const weir_tree *entry)
{
    const place outer = self->at;
    WEIR_TRY(weir_ld_apply_scoped(outer.reading, &self->at.context,
                                  weir_ld_find(outer.context, entry->name), WEIR_LD_FOR_PROPERTY,
                                  entry));
    WEIR_EACH_ITEM (nested, entry) {
        if (nested->kind != WEIR_TREE_MAP ||
            keywords_in(self->at.context, nested) & WEIR_LD_VALUE) {
            return FAIL(&outer, nested, "invalid @nest value: it must be an object of properties");
        }
        WEIR_TRY(read_entries(self, nested));
    }
    self->at = outer;
    return WEIR_OK;
}

static weir_status read_entries(node *self, const weir_tree *map)
{
    weir_reading *reading = self->at.reading;
    WEIR_EACH_CHILD (entry, map) {
        const weir_slice iri = expand_iri(&self->at, entry->name, WEIR_LD_BY_VOCAB);
        const unsigned keyword = weir_ld_keyword(iri);
        WEIR_TRY(weir_reading_locate(reading, weir_reading_weigh(reading, 0), entry->position));
        if (keyword == WEIR_LD_CONTEXT) continue;
        if (keyword == WEIR_LD_NEST) {
            WEIR_TRY(read_nested(self, entry));
        } else if (keyword) {
            WEIR_TRY(read_keyword(self, keyword, entry));
        } else if (iri.length && memchr(iri.data, ':', iri.length)) {
            WEIR_TRY(read_property(self, iri, entry));
        } else if (!weir_ld_find(self->at.context, entry->name)) { /* Else it is mapped to null. */
            weir_reading_ignore(reading, entry->name);
        }
    }
    return WEIR_OK;
}

/* ---- Objects */

static int compare_types(const void *a, const void *b)
{
    return weir_slice_compare((*(weir_tree *const *)a)->text, (*(weir_tree *const *)b)->text);
}

/* Steps 10 to 12. */
static weir_status apply_types(node *self, const weir_tree *map)
{
    place *at = &self->at;
    WEIR_VECTOR(const weir_tree *) types = {0};
    self->type_context = at->context;
    WEIR_EACH_CHILD (entry, map) {
        if (keyword_of(at->context, entry->name) != WEIR_LD_TYPE) continue;
        WEIR_EACH_ITEM (type, entry) {
            if (type->kind == WEIR_TREE_STRING) PUSH(at, &types, type);
        }
    }
    self->is_json =
        types.count && keyword_of(at->context, types.items[types.count - 1]->text) == WEIR_LD_JSON;
    if (types.count > 1) WEIR_SORT(&types, compare_types);
    WEIR_EACH (type, &types) {
        WEIR_TRY(weir_ld_apply_scoped(at->reading, &at->context,
                                      weir_ld_find(self->type_context, (*type)->text),
                                      WEIR_LD_FOR_TYPE, *type));
    }
    return WEIR_OK;
}

/* Steps 7 to 9. */
static weir_status enter(place *at, const weir_tree *map)
{
    const weir_ld_term *term = weir_ld_find(at->context, at->property);
    if (at->context->previous && !at->is_in_map) {
        const unsigned keywords = keywords_in(at->context, map);
        const bool is_reference = keywords == WEIR_LD_ID && !map->first->next;
        if (!(keywords & WEIR_LD_VALUE) && !is_reference) at->context = at->context->previous;
    }
    WEIR_TRY(weir_ld_apply_scoped(at->reading, &at->context, term, WEIR_LD_FOR_PROPERTY, map));
    WEIR_EACH_CHILD (entry, map) {
        if (weir_slice_is(entry->name, "@context")) {
            WEIR_TRY(weir_ld_apply(at->reading, &at->context, entry));
        }
    }
    return WEIR_OK;
}

/* Step 15. */
static weir_status check_value(const node *self, const weir_tree *map)
{
    const weir_ld_object *result = self->result;
    const unsigned of_text = WEIR_LD_LANGUAGE | WEIR_LD_DIRECTION;
    if (!has_only(result, WEIR_LD_VALUE | WEIR_LD_INDEX |
                              (result->keywords & WEIR_LD_TYPE ? WEIR_LD_TYPE : of_text))) {
        return FAIL(&self->at, map,
                    "invalid value object: beside @value it can have only @index, and either @type "
                    "or @language and @direction");
    }
    if (result->value->kind == WEIR_TREE_NULL && !self->is_json) return WEIR_OK;
    if (result->keywords & WEIR_LD_LANGUAGE && result->value->kind != WEIR_TREE_STRING) {
        return FAIL(&self->at, result->value, "invalid language-tagged value: it must be a string");
    }
    if (result->keywords & WEIR_LD_TYPE &&
        (self->has_type_list || result->types.count != 1 ||
         !(self->is_json || weir_iri_is_valid(result->types.items[0])))) {
        return FAIL(&self->at, map, "invalid typed value: its @type must be one IRI");
    }
    return WEIR_OK;
}

static weir_status expand_map(place at, const weir_tree *map, weir_ld_objects *out, extent *found)
{
    node self = {.at = at, .result = create(&at, 0, map->position)};
    weir_ld_object *result = self.result;
    WEIR_TRY(enter(&self.at, map));
    WEIR_TRY(apply_types(&self, map));
    WEIR_TRY(read_entries(&self, map));
    const unsigned collection = result->keywords & (WEIR_LD_LIST | WEIR_LD_SET);
    if (result->keywords & WEIR_LD_VALUE) {
        WEIR_TRY(check_value(&self, map));
        if (result->value->kind == WEIR_TREE_NULL && !self.is_json) return WEIR_OK;
    } else if (collection && !has_only(result, (collection & -collection) | WEIR_LD_INDEX)) {
        return FAIL(&at, map, "invalid set or list object: it can have only @index besides");
    }
    if (collection == WEIR_LD_SET) {
        WEIR_EACH (member, &result->members) PUSH(&at, out, *member);
        *found = SEVERAL;
    } else if ((result->keywords && has_only(result, WEIR_LD_LANGUAGE)) ||
               (is_free_floating(&at) && !is_node(result))) {
        weir_reading_ignore(at.reading, WEIR_SLICE("@value"));
    } else {
        PUSH(&at, out, result);
        *found = ONE;
    }
    return WEIR_OK;
}

static weir_status expand_list(place at, const weir_tree *list, weir_ld_objects *out)
{
    const weir_ld_term *term = weir_ld_find(at.context, at.property);
    WEIR_EACH_CHILD (item, list) {
        const size_t first = out->count;
        extent found;
        WEIR_TRY(expand(at, item, out, &found));
        if (found != SEVERAL || !term || !(term->container & WEIR_LD_LIST)) continue;
        weir_ld_object *inner = create(&at, WEIR_LD_LIST, item->position);
        for (size_t i = first; i < out->count; i++) PUSH(&at, &inner->members, out->items[i]);
        out->count = first;
        PUSH(&at, out, inner);
    }
    return WEIR_OK;
}

static weir_status expand(place at, const weir_tree *element, weir_ld_objects *out, extent *found)
{
    *found = element->kind == WEIR_TREE_LIST ? SEVERAL : NOTHING;
    WEIR_TRY(weir_reading_locate(at.reading, weir_reading_weigh(at.reading, at.property.length),
                                 element->position));
    if (element->kind == WEIR_TREE_NULL) return WEIR_OK;
    if (element->kind == WEIR_TREE_LIST) return expand_list(at, element, out);
    if (element->kind == WEIR_TREE_MAP) return expand_map(at, element, out, found);
    if (is_free_floating(&at)) {
        weir_reading_ignore(at.reading, element->text);
        return WEIR_OK;
    }
    WEIR_TRY(weir_ld_apply_scoped(at.reading, &at.context, weir_ld_find(at.context, at.property),
                                  WEIR_LD_FOR_PROPERTY, element));
    PUSH(&at, out, expand_scalar(&at, element));
    *found = ONE;
    return WEIR_OK;
}

weir_status weir_ld_expand(weir_reading *reading, const weir_ld_context *context,
                           const weir_tree *document, weir_ld_objects *nodes)
{
    extent found;
    WEIR_TRY(expand((place){.reading = reading, .context = context}, document, nodes, &found));
    if (found == ONE && has_only(nodes->items[0], WEIR_LD_GRAPH)) *nodes = nodes->items[0]->graph;
    return weir_reading_locate(reading, weir_reading_weigh(reading, 0), document->position);
}

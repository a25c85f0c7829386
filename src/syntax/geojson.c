#include "syntax/geojson.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "space/geometry.h"
#include "syntax/json.h"
#include "syntax/names.h"

typedef struct {
    weir_reading *reading;
    weir_arena *arena;
    weir_prefixes *prefixes;
    weir_graph *graph;
    weir_table name_counts;
    weir_error *error;
} reader;

typedef struct {
    weir_slice name;
    size_t count;
} name_count;

bool weir_looks_like_geojson(weir_slice start)
{
    const bool has_features = weir_json_first_object_has(start, WEIR_SLICE("\"features\""));
    return weir_slice_starts_with(weir_slice_trim(start), WEIR_SLICE("{")) && has_features &&
           weir_slice_find(start, WEIR_SLICE("\"FeatureCollection\"")) != SIZE_MAX &&
           !weir_json_first_object_has(start, WEIR_SLICE("\"@context\""));
}

/* NULL if it is absent or null. */
static weir_tree *member(const weir_tree *object, const char *name)
{
    weir_tree *found = object && object->kind == WEIR_TREE_MAP ? weir_tree_get(object, name) : NULL;
    return found && found->kind != WEIR_TREE_NULL ? found : NULL;
}

static weir_slice scalar(const weir_tree *object, const char *name)
{
    const weir_tree *found = member(object, name);
    return found && found->kind < WEIR_TREE_LIST ? found->text : (weir_slice){0};
}

/* ---- Geometry. The JSON parser bounds the recursions. */

static weir_status put_coordinates(reader *self, weir_buffer *out, const weir_tree *list, int depth)
{
    const weir_tree *first = list->kind == WEIR_TREE_LIST ? list->first : NULL;
    if (depth == 0) {
        if (!first || first->kind != WEIR_TREE_NUMBER || !first->next ||
            first->next->kind != WEIR_TREE_NUMBER) {
            return weir_tree_fail(list, self->error, "expected a position: [longitude, latitude]");
        }
        weir_put(out, first->text);
        weir_put_char(out, ' ');
        weir_put(out, first->next->text);
        return WEIR_OK;
    }
    if (list->kind != WEIR_TREE_LIST) {
        return weir_tree_fail(list, self->error,
                              "expected an array; this type of geometry has more levels of them");
    }
    weir_put_text(out, first ? "(" : "EMPTY");
    WEIR_EACH_CHILD (item, list) {
        WEIR_TRY(put_coordinates(self, out, item, depth - 1));
        weir_put_text(out, item->next ? ", " : ")");
    }
    return WEIR_OK;
}

static weir_status put_geometry(reader *self, weir_buffer *out, const weir_tree *geometry)
{
    static const struct {
        const char *type, *keyword;
        int depth;
    } types[] = {{"Point", "POINT(", 0},           {"MultiPoint", "MULTIPOINT ", 1},
                 {"LineString", "LINESTRING ", 1}, {"MultiLineString", "MULTILINESTRING ", 2},
                 {"Polygon", "POLYGON ", 2},       {"MultiPolygon", "MULTIPOLYGON ", 3}};
    const weir_slice type = scalar(geometry, "type");
    const weir_tree *coordinates = member(geometry, "coordinates");
    for (size_t i = 0; coordinates && i < WEIR_COUNT(types); i++) {
        if (!weir_slice_is(type, types[i].type)) continue;
        weir_put_text(out, types[i].keyword);
        WEIR_TRY(put_coordinates(self, out, coordinates, types[i].depth));
        if (types[i].depth == 0) weir_put_char(out, ')');
        return WEIR_OK;
    }
    const weir_tree *parts = member(geometry, "geometries");
    if (!parts || !weir_slice_is(type, "GeometryCollection")) {
        return weir_tree_fail(
            geometry, self->error,
            "expected a geometry, with a `type` such as Polygon, and `coordinates`");
    }
    weir_put_text(out, parts->first ? "GEOMETRYCOLLECTION (" : "GEOMETRYCOLLECTION EMPTY");
    WEIR_EACH_CHILD (part, parts) {
        WEIR_TRY(put_geometry(self, out, part));
        weir_put_text(out, part->next ? ", " : ")");
    }
    return WEIR_OK;
}

static weir_status read_geometry(reader *self, const weir_tree *geometry, weir_slice *wkt)
{
    weir_buffer out = {.arena = self->arena};
    WEIR_TRY(put_geometry(self, &out, geometry));
    *wkt = weir_buffer_slice(&out);
    weir_geometry *checked;
    const weir_status status = weir_geometry_read(*wkt, &checked, self->error);
    weir_geometry_free(checked);
    if (status != WEIR_OK) self->error->position = geometry->position;
    return status;
}

/* ---- Features */

static weir_status add(reader *self, const weir_tree *at, weir_term subject, weir_term predicate,
                       weir_term object)
{
    return weir_reading_emit(self->reading, self->graph, weir_triple(subject, predicate, object),
                             at->position);
}

/* As a twin is named after its key, but that a prefix counts. */
static weir_term iri_for(reader *self, weir_slice id)
{
    const weir_term expanded = weir_expand_prefixed(self->arena, self->prefixes, id);
    if (expanded && weir_iri_is_valid(weir_node_text(expanded))) return expanded;
    if (weir_iri_is_evident(id)) return weir_term_iri(self->arena, id);
    weir_buffer encoded = {.arena = self->arena};
    weir_put_percent_encoded(&encoded, id);
    return weir_term_joined(self->arena, WEIR_IRI, WEIR_SLICE(WEIR_DATA),
                            weir_buffer_slice(&encoded));
}

static weir_term named_by_content(reader *self, const char *kind, weir_slice content)
{
    const weir_digest digest = weir_digest_of(content);
    weir_buffer iri = {.arena = self->arena};
    weir_put_format(&iri, WEIR_OWN "%s:", kind);
    weir_put_hex(&iri, digest.high, 16);
    weir_put_hex(&iri, digest.low, 8);
    return weir_term_iri(self->arena, weir_buffer_slice(&iri));
}

static weir_status add_value(reader *self, weir_term place, weir_slice name, const weir_tree *value)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_slice text = value->text;
    weir_term object = value->kind == WEIR_TREE_NUMBER ? weir_json_number(self->arena, text)
                       : value->kind == WEIR_TREE_BOOLEAN
                           ? weir_term_boolean(weir_slice_is(text, "true"))
                           : weir_term_string(self->arena, text);
    weir_term property = weir_json_property(self->arena, name);
    if (weir_slice_is(name, "name")) {
        property = known->labels[0];
        object = weir_term_string(self->arena, text);
    } else if (weir_slice_is(name, "frame")) {
        property = known->frame;
    } else if (weir_slice_is(name, "locatedIn") && text.length) {
        property = known->located_in;
        object = iri_for(self, text);
    } else if (weir_slice_is(name, "class") && text.length) {
        property = known->type;
        WEIR_TRY(weir_tree_locate(
            value, weir_name_read(self->arena, self->prefixes, text, &object, self->error),
            self->error));
    }
    return add(self, value, place, property, object);
}

static weir_term name_feature(reader *self, const weir_tree *feature)
{
    const weir_tree *properties = member(feature, "properties");
    const name_count *namesakes =
        weir_table_find_named(&self->name_counts, scalar(properties, "name"));
    const weir_slice ids[] = {scalar(feature, "id"), scalar(properties, "id"),
                              namesakes->count == 1 ? namesakes->name : (weir_slice){0}};
    for (size_t i = 0; i < WEIR_COUNT(ids); i++) {
        if (ids[i].length) return iri_for(self, ids[i]);
    }
    return named_by_content(self, "place", feature->text);
}

static weir_status read_feature(reader *self, const weir_tree *feature)
{
    if (!weir_slice_is(scalar(feature, "type"), "Feature")) {
        return weir_tree_fail(
            feature, self->error,
            "expected an object whose `type` is Feature, or a FeatureCollection with `features`");
    }
    const weir_term place = name_feature(self, feature);
    const weir_tree *properties = member(feature, "properties");
    if (properties) WEIR_TRY(weir_tree_check_map(properties, self->error));
    WEIR_EACH_CHILD (property, properties) {
        WEIR_EACH_ITEM (value, property) {
            if (value->kind != WEIR_TREE_NULL) {
                WEIR_TRY(add_value(self, place, property->name, value));
            }
        }
    }
    const weir_tree *geometry = member(feature, "geometry");
    weir_slice wkt;
    if (!geometry) return WEIR_OK;
    WEIR_TRY(read_geometry(self, geometry, &wkt));
    const weir_term node = named_by_content(self, "geometry", wkt);
    WEIR_TRY(add(self, geometry, place, weir_vocabulary->has_geometry, node));
    return add(self, geometry, node, weir_vocabulary->as_wkt,
               weir_term_typed(self->arena, wkt, WEIR_SLICE(WEIR_WKT)));
}

static void count_name(reader *self, weir_slice name)
{
    name_count *known = weir_table_find_named(&self->name_counts, name);
    if (!known) {
        known = WEIR_ARENA_NEW(self->arena, name_count);
        known->name = name;
        weir_table_add_named(&self->name_counts, known);
    }
    known->count++;
}

weir_status weir_geojson_read(weir_reading *reading, weir_prefixes *prefixes, weir_slice text,
                              weir_graph *graph)
{
    reader self = {reading,       reading->arena, prefixes, graph, {.arena = reading->arena},
                   reading->error};
    weir_tree *top;
    WEIR_TRY(weir_json_parse(reading, text, &top));
    const weir_tree *listed = member(top, "features");
    const weir_tree *features =
        listed && weir_slice_is(scalar(top, "type"), "FeatureCollection") ? listed : top;
    WEIR_EACH_ITEM (feature, features)
        count_name(&self, scalar(member(feature, "properties"), "name"));
    WEIR_EACH_ITEM (feature, features) WEIR_TRY(read_feature(&self, feature));
    return WEIR_OK;
}

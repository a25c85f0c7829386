#include "syntax/mapping.h"

#include "base/text.h"
#include "rdf/datatype.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"
#include "syntax/names.h"
#include "syntax/numerals.h"
#include "syntax/scanner.h"
#include "syntax/times.h"

enum { RULES_MAX = 1000, HOLES_MAX = 32 };

/* How to make one term: the texts, with a field's value between each two. */
typedef struct {
    weir_term predicate;
    weir_slices texts, holes;
    bool makes_iri;
    weir_slice datatype, language;
    weir_term constant; /* Set if it is known ahead. */
} rule;

struct weir_mapping {
    rule subject; /* It has no texts if there is none. */
    WEIR_VECTOR(rule) rules;
};

static bool is_one_hole(const rule *self)
{
    return self->holes.count == 1 && !self->texts.items[0].length && !self->texts.items[1].length;
}

/* ---- Compiling */

typedef struct {
    weir_arena *arena;
    weir_prefixes *prefixes;
    weir_error *error;
    weir_mapping *mapping;
} compiler;

/* `{{` and `}}` stand for the braces themselves. */
static weir_status split_pattern(compiler *self, const weir_tree *field, weir_slice rest,
                                 rule *made)
{
    weir_buffer text = {.arena = self->arena};
    while (rest.length) {
        const char first = rest.data[0];
        const bool is_doubled =
            weir_is_one_of(first, "{}") && rest.length > 1 && rest.data[1] == first;
        rest = weir_slice_after(rest, is_doubled ? 2 : 1);
        if (is_doubled || !weir_is_one_of(first, "{}")) {
            weir_put_char(&text, first);
            continue;
        }
        const size_t before = rest.length;
        const weir_slice name = weir_slice_split(&rest, '}');
        if (first == '}' || name.length == before || name.length == 0 ||
            made->holes.count == HOLES_MAX) {
            return weir_tree_fail(
                field, self->error,
                "braces go round a field's name, as in \"{temp}\", up to %d times; write "
                "{{ and }} for the braces themselves",
                HOLES_MAX);
        }
        WEIR_ARENA_PUSH(self->arena, &made->texts, weir_buffer_slice(&text));
        WEIR_ARENA_PUSH(self->arena, &made->holes, weir_arena_copy(self->arena, name));
        text = (weir_buffer){.arena = self->arena};
    }
    WEIR_ARENA_PUSH(self->arena, &made->texts, weir_buffer_slice(&text));
    return WEIR_OK;
}

static weir_status read_name(compiler *self, const weir_tree *field, weir_slice text,
                             weir_term *iri)
{
    return weir_tree_locate(
        field, weir_name_read(self->arena, self->prefixes, text, iri, self->error), self->error);
}

static weir_status compile_iri(compiler *self, const weir_tree *field, weir_slice text, rule *made)
{
    made->makes_iri = true;
    WEIR_TRY(split_pattern(self, field, weir_without_brackets(text), made));
    if (made->holes.count == 0) return read_name(self, field, text, &made->constant);
    if (is_one_hole(made)) return WEIR_OK;
    weir_slice *start = &made->texts.items[0];
    const bool is_bracketed = weir_without_brackets(text).length < text.length;
    weir_term head =
        is_bracketed ? WEIR_NO_TERM : weir_expand_prefixed(self->arena, self->prefixes, *start);
    if (!head) {
        head = weir_term_iri(self->arena, weir_resolve(self->arena, (weir_slice){0}, *start));
    }
    *start = weir_node_text(head);
    WEIR_EACH (each, &made->texts) {
        if (weir_iri_allowed_length(*each) == each->length) continue;
        return weir_tree_fail(field, self->error, "`%.*s` cannot make a valid IRI",
                              WEIR_SHOW(text));
    }
    return WEIR_OK;
}

static weir_status compile_pattern(compiler *self, const weir_tree *field, bool makes_iri,
                                   rule *made)
{
    weir_slice text;
    if (field->kind == WEIR_TREE_MAP) {
        return weir_tree_fail(field, self->error, "put a pattern in quotes, as in \"{temp}\"");
    }
    WEIR_TRY(weir_tree_text(field, &text, self->error));
    if (makes_iri) return compile_iri(self, field, text, made);
    if (field->kind == WEIR_TREE_BOOLEAN) {
        made->constant = weir_term_boolean(weir_slice_is(text, "true"));
    }
    if (field->kind == WEIR_TREE_NUMBER) made->constant = weir_json_number(self->arena, text);
    return split_pattern(self, field, text, made);
}

static weir_status compile_described(compiler *self, const weir_tree *map, rule *made)
{
    weir_error *error = self->error;
    if (map->first && !map->first->next && map->first->kind == WEIR_TREE_NULL) {
        return compile_pattern(self, map, false, made); /* YAML has read {temp} as a map. */
    }
    WEIR_TRY(weir_tree_check_fields(map, "value type lang iri", error));
    const weir_tree *value = weir_tree_get(map, "value");
    const weir_tree *iri = weir_tree_get(map, "iri");
    const weir_tree *type = weir_tree_get(map, "type");
    const weir_tree *language = weir_tree_get(map, "lang");
    if (!value == !iri || (iri && (type || language)) || (type && language)) {
        return weir_tree_fail(map, error, "write {value, type}, {value, lang} or {iri}");
    }
    WEIR_TRY(compile_pattern(self, iri ? iri : value, iri != NULL, made));
    if (type || language) made->constant = WEIR_NO_TERM;
    if (language && !weir_is_language_tag(language->text)) {
        return weir_tree_fail(language, error, "`lang` must be a language tag, such as en-GB");
    }
    if (language) made->language = weir_arena_copy(self->arena, language->text);
    if (!type) return WEIR_OK;
    weir_term datatype;
    WEIR_TRY(read_name(self, type, type->text, &datatype));
    made->datatype = weir_node_text(datatype);
    return WEIR_OK;
}

static weir_status compile_values(compiler *self, weir_term predicate, const weir_tree *field,
                                  bool makes_iri)
{
    WEIR_EACH_ITEM (item, field) {
        rule made = {.predicate = predicate};
        if (self->mapping->rules.count == RULES_MAX) {
            return weir_tree_fail(item, self->error, "a mapping may make %d statements", RULES_MAX);
        }
        WEIR_TRY(item->kind == WEIR_TREE_MAP && !makes_iri
                     ? compile_described(self, item, &made)
                     : compile_pattern(self, item, makes_iri, &made));
        WEIR_ARENA_PUSH(self->arena, &self->mapping->rules, made);
    }
    return WEIR_OK;
}

weir_status weir_mapping_compile(weir_arena *arena, weir_prefixes *prefixes, const weir_tree *tree,
                                 const weir_mapping **mapping, weir_error *error)
{
    compiler self = {arena, prefixes, error, WEIR_ARENA_NEW(arena, weir_mapping)};
    *mapping = self.mapping;
    WEIR_TRY(weir_tree_check_fields(tree, "subject type properties", error));
    const weir_tree *subject = weir_tree_get(tree, "subject");
    const weir_tree *type = weir_tree_get(tree, "type");
    const weir_tree *properties = weir_tree_get(tree, "properties");
    if (subject) WEIR_TRY(compile_pattern(&self, subject, true, &self.mapping->subject));
    if (type) WEIR_TRY(compile_values(&self, weir_vocabulary->type, type, true));
    WEIR_TRY(weir_tree_check_map(properties, error));
    /* A stored definition has them in order of name, and must give the same triples in turn. */
    weir_trees sorted = {0};
    WEIR_EACH_CHILD (property, properties) WEIR_ARENA_PUSH(arena, &sorted, property);
    WEIR_SORT(&sorted, weir_tree_compare_names);
    WEIR_EACH (property, &sorted) {
        weir_term predicate;
        WEIR_TRY(read_name(&self, &(weir_tree){.position = (*property)->name_position},
                           (*property)->name, &predicate));
        WEIR_TRY(compile_values(&self, predicate, *property, false));
    }
    return WEIR_OK;
}

/* ---- Applying */

typedef struct {
    weir_reading *reading;
    const weir_framing *framing;
    weir_tree *record;
} filler;

static weir_tree *child_named(const weir_tree *parent, weir_slice name)
{
    uint64_t index;
    const bool is_index = parent->kind == WEIR_TREE_LIST && weir_slice_to_count(name, &index);
    WEIR_EACH_CHILD (child, parent) {
        if (is_index ? index-- == 0
                     : parent->kind == WEIR_TREE_MAP && weir_slice_equal(child->name, name)) {
            return child;
        }
    }
    return NULL;
}

static weir_tree *topic_level(const filler *self, weir_slice name)
{
    weir_slice level = self->framing->topic;
    weir_slice number = name;
    uint64_t count = 0;
    if (!level.length || !weir_slice_is(weir_slice_split(&number, '.'), "topic") ||
        (number.length && (!weir_slice_to_count(number, &count) || count == 0))) {
        return NULL;
    }
    for (weir_slice rest = level; count > 0; count--) {
        if (rest.length == 0) return NULL;
        level = weir_slice_split(&rest, '/');
    }
    const weir_tree found = {
        .kind = WEIR_TREE_STRING, .text = level, .position = self->record->position};
    return weir_arena_duplicate(self->reading->arena, &found, sizeof found);
}

/* A name with dots is a path, unless a field has that very name. NULL if it is absent. */
static weir_tree *find_field(const filler *self, weir_slice name)
{
    weir_tree *found = topic_level(self, name);
    if (!found) found = child_named(self->record, name);
    if (found) return found;
    for (found = self->record; found && name.length;) {
        found = child_named(found, weir_slice_split(&name, '.'));
    }
    return found;
}

static weir_status make_time(const filler *self, const weir_tree *field, weir_term *term)
{
    weir_arena *arena = self->reading->arena;
    const weir_family family = weir_term_family(*term);
    const weir_slice text = weir_node_text(*term);
    weir_time time;
    const char *fault = weir_time_read(arena,
                                       field->kind == WEIR_TREE_NUMBER && weir_json_is_number(text)
                                           ? weir_json_number(arena, text)
                                           : weir_term_string(arena, text),
                                       self->framing->dates, field->may_count_days, &time);
    if (fault) {
        return weir_tree_fail(field, self->reading->error,
                              "the mapping makes `%.*s` a time, but it %s", WEIR_SHOW(text), fault);
    }
    *term = weir_term_date_time(time, weir_time_precision(time));
    if (family == WEIR_FAMILY_DATE_TIME) return WEIR_OK;
    weir_slice spelled = weir_term_text_in(arena, *term);
    *term = weir_term_of_family(arena, time % WEIR_DAY ? text : weir_slice_split(&spelled, 'T'),
                                family);
    return WEIR_OK;
}

/* 9,1 and 1e-7 are decimals too, and 12.0 is an integer. The text as it is if it is no number. */
static weir_slice plain_number(const filler *self, weir_slice text)
{
    enum { SHIFT_MAX = 40 };
    weir_arena *arena = self->reading->arena;
    weir_slice plain;
    const weir_numeral_result result =
        weir_numeral_read(arena, weir_slice_trim(text), &(char){self->framing->decimal}, &plain);
    if (result != WEIR_NUMERAL_READ && result != WEIR_NUMERAL_PADDED) return text;
    const char *const start = weir_arena_copy(arena, plain).data;
    const char *const mark = start + strcspn(start, "eE");
    const long shift = *mark ? strtol(mark + 1, NULL, 10) : 0;
    const weir_number ten = {
        .digits = shift > 0 ? 10 : 1, .scale = shift < 0, .family = WEIR_FAMILY_DECIMAL};
    weir_number number;
    if (shift < -SHIFT_MAX || shift > SHIFT_MAX ||
        !weir_number_parse(weir_slice_between(start, mark), WEIR_FAMILY_DECIMAL, &number)) {
        return plain;
    }
    for (long left = labs(shift); left > 0; left--) {
        if (!weir_number_calculate(WEIR_MULTIPLY, number, ten, &number)) return plain;
    }
    weir_number whole = weir_number_round(number, WEIR_FLOOR);
    if (!weir_number_is_exact(&number)) return plain;
    whole.family = WEIR_FAMILY_INTEGER;
    return weir_term_text_in(
        arena, weir_number_term(
                   arena, weir_number_compare(&whole, &number) == WEIR_EQUAL ? &whole : &number));
}

static weir_status make_typed(const filler *self, const rule *by, const weir_tree *field,
                              weir_slice text, weir_term *term)
{
    weir_arena *arena = self->reading->arena;
    *term = weir_term_typed(arena, text, by->datatype);
    if (weir_value_is_well_formed(*term)) return WEIR_OK;
    const weir_family family = weir_term_family(*term);
    if (family == WEIR_FAMILY_DATE_TIME || family == WEIR_FAMILY_DATE) {
        WEIR_TRY(make_time(self, field, term));
    }
    if (weir_family_is_numeric(family)) {
        *term = weir_term_typed(arena, plain_number(self, text), by->datatype);
    }
    if (weir_value_is_well_formed(*term)) return WEIR_OK;
    return weir_tree_fail(field, self->reading->error,
                          "the mapping makes `%.*s` a <%.*s>, which it cannot be", WEIR_SHOW(text),
                          WEIR_SHOW(by->datatype));
}

/* A cell goes into an IRI or a text as it was written. */
static weir_slice text_for(const rule *by, const weir_tree *field)
{
    return field->written && (!weir_datatype_find(by->datatype) ||
                              weir_slice_is(by->datatype, WEIR_XSD "string"))
               ? *field->written
               : field->text;
}

static weir_status make_term(const filler *self, const rule *by, const weir_tree *const *fields,
                             weir_term *term)
{
    weir_arena *arena = self->reading->arena;
    weir_buffer text = {.arena = arena};
    const bool is_whole_iri =
        by->makes_iri && is_one_hole(by) && weir_iri_is_evident(fields[0]->text);
    if (by->makes_iri && is_one_hole(by) && !is_whole_iri) weir_put_text(&text, WEIR_DATA);
    for (size_t i = 0; i < by->holes.count; i++) {
        if (fields[i]->kind >= WEIR_TREE_LIST) {
            return weir_tree_fail(
                fields[i], self->reading->error,
                "the mapping needs a single value for {%.*s}, not a list or an object",
                WEIR_SHOW(by->holes.items[i]));
        }
        weir_put(&text, by->texts.items[i]);
        (by->makes_iri && !is_whole_iri ? weir_put_percent_encoded
                                        : weir_put)(&text, text_for(by, fields[i]));
    }
    weir_put(&text, by->texts.items[by->holes.count]);
    const weir_slice whole = weir_buffer_slice(&text);
    WEIR_TRY(weir_reading_locate(self->reading, weir_reading_weigh(self->reading, whole.length),
                                 self->record->position));
    if (by->datatype.length) {
        return make_typed(self, by, by->holes.count ? fields[0] : self->record, whole, term);
    }
    *term = by->makes_iri         ? weir_term_iri(arena, whole)
            : by->language.length ? weir_term_language(arena, whole, by->language)
                                  : weir_term_string(arena, whole);
    return WEIR_OK;
}

/* Empty text names nothing, and is no number or date. */
static bool is_absent(const rule *by, const weir_tree *field)
{
    const bool needs_text =
        by->makes_iri || (by->datatype.length && !weir_slice_is(by->datatype, WEIR_XSD "string"));
    return !field || field->kind == WEIR_TREE_NULL || (needs_text && field->text.length == 0);
}

/* Gives WEIR_NO_TERM, and uses no field, if one of them is absent. */
static weir_status fill(const filler *self, const rule *by, weir_term *term)
{
    weir_tree *fields[HOLES_MAX] = {self->record};
    *term = by->constant;
    if (*term) return WEIR_OK;
    for (size_t i = 0; i < by->holes.count; i++) {
        fields[i] = find_field(self, by->holes.items[i]);
        if (is_absent(by, fields[i])) return WEIR_OK;
    }
    for (size_t i = 0; i < by->holes.count; i++) fields[i]->is_used = true;
    return make_term(self, by, (const weir_tree *const *)fields, term);
}

static weir_status map_field(const filler *self, const rule *by, weir_tree *field,
                             weir_mapped_values *values)
{
    weir_arena *arena = self->reading->arena;
    const bool is_plain = !by->makes_iri && !by->datatype.length && !by->language.length;
    field->is_used = true;
    WEIR_ARENA_PUSH(arena, values,
                    (weir_mapped_value){by->predicate, WEIR_NO_TERM, field, is_plain});
    if (is_plain) return WEIR_OK;
    WEIR_EACH_ITEM (item, field) {
        weir_mapped_value value = {.predicate = by->predicate};
        if (!is_absent(by, item)) {
            WEIR_TRY(make_term(self, by, &(const weir_tree *){item}, &value.object));
        }
        WEIR_ARENA_PUSH(arena, values, value);
    }
    return WEIR_OK;
}

static weir_status map_subject(const filler *self, const rule *by, weir_term *subject)
{
    WEIR_EACH (hole, &by->holes) {
        if (!is_absent(by, find_field(self, *hole))) continue;
        return weir_tree_fail(self->record, self->reading->error,
                              "the mapping's `subject` needs {%.*s}, which this does not have%s",
                              WEIR_SHOW(*hole),
                              weir_slice_starts_with(*hole, WEIR_SLICE("topic"))
                                  ? "; give a topic with --topic or ?topic="
                                  : "");
    }
    return fill(self, by, subject);
}

weir_status weir_mapping_apply(weir_reading *reading, const weir_framing *framing,
                               weir_tree *record, weir_term *subject, weir_mapped_values *values)
{
    const filler self = {reading, framing, record};
    const weir_mapping *mapping = reading->mapping;
    if (mapping->subject.texts.count) WEIR_TRY(map_subject(&self, &mapping->subject, subject));
    WEIR_EACH (by, &mapping->rules) {
        weir_tree *field = is_one_hole(by) ? find_field(&self, by->holes.items[0]) : NULL;
        weir_mapped_value value = {.predicate = by->predicate};
        WEIR_TRY(field ? map_field(&self, by, field, values) : fill(&self, by, &value.object));
        if (value.object) WEIR_ARENA_PUSH(reading->arena, values, value);
    }
    return WEIR_OK;
}

/* Term definitions: section 4.2 of JSON-LD 1.1 Processing Algorithms and API. */
#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/jsonld_context.h"

typedef struct {
    weir_slice name;
    const weir_tree *value;
    enum { WAITING, UNDER_WAY, DEFINED } state;
} entry;

typedef struct {
    weir_ld_processing how;
    weir_ld_context *context;
    weir_table entries;
    bool is_protected;
    weir_arena *arena;
    weir_error *error;
} definer;

/* One term in the making. `fields` is NULL unless it is defined by an object. */
typedef struct {
    definer *definer;
    entry *entry;
    const weir_tree *fields;
    weir_ld_term *term;
} draft;

#define FAIL(self, tree, ...) weir_tree_fail(tree, (self)->definer->error, __VA_ARGS__)

/* weir_ld_charge bounds the recursion through this. */
static weir_status define(definer *self, entry *wanted);

static weir_status define_named(definer *self, weir_slice name)
{
    entry *found = weir_table_find_named(&self->entries, name);
    return found ? define(self, found) : WEIR_OK;
}

static weir_slice prefix_of(weir_slice name, weir_slice *suffix)
{
    *suffix = name;
    const weir_slice prefix = weir_slice_split(suffix, ':');
    return prefix.length < name.length ? prefix : (weir_slice){0};
}

/* Expands a value, having defined the terms that it needs. */
static weir_status expand(const draft *self, weir_slice value, weir_slice *iri)
{
    definer *all = self->definer;
    weir_slice suffix;
    const weir_slice prefix = prefix_of(value, &suffix);
    if (!weir_ld_looks_like_keyword(value)) WEIR_TRY(define_named(all, value));
    if (prefix.length && !weir_slice_is(prefix, "_") &&
        !weir_slice_starts_with(suffix, WEIR_SLICE("//"))) {
        WEIR_TRY(define_named(all, prefix));
    }
    *iri = weir_ld_expand_iri(all->arena, all->context, value, WEIR_LD_BY_VOCAB);
    return weir_ld_charge(&all->how, iri->length, self->entry->value);
}

static const weir_tree *field(const draft *self, const char *name)
{
    return weir_tree_get(self->fields, name);
}

static bool is_identifier(weir_slice iri)
{
    return weir_iri_scheme_length(iri) || weir_ld_is_blank(iri);
}

static bool has(weir_slice text, char mark)
{
    return text.length && memchr(text.data, mark, text.length);
}

static weir_status read_type(const draft *self)
{
    const weir_tree *type = field(self, "@type");
    if (!type) return WEIR_OK;
    if (type->kind == WEIR_TREE_STRING) WEIR_TRY(expand(self, type->text, &self->term->type));
    if (weir_iri_scheme_length(self->term->type) ||
        weir_ld_keyword(self->term->type) &
            (WEIR_LD_ID | WEIR_LD_JSON | WEIR_LD_NONE | WEIR_LD_VOCAB)) {
        return WEIR_OK;
    }
    return FAIL(self, type, "invalid type mapping: it must be an IRI, @id, @vocab, @json or @none");
}

static weir_status read_reverse(const draft *self, const weir_tree *reverse)
{
    const weir_tree *container = field(self, "@container");
    if (field(self, "@id") || field(self, "@nest") ||
        (container && container->kind != WEIR_TREE_NULL &&
         !(weir_ld_keyword(container->text) & (WEIR_LD_SET | WEIR_LD_INDEX)))) {
        return FAIL(self, reverse,
                    "invalid reverse property: it cannot have @id or @nest, and its container can "
                    "only be @set or @index");
    }
    if (reverse->kind == WEIR_TREE_STRING) WEIR_TRY(expand(self, reverse->text, &self->term->iri));
    self->term->is_reverse = true;
    if (is_identifier(self->term->iri)) return WEIR_OK;
    return FAIL(self, reverse, "invalid IRI mapping: @reverse must name a property");
}

/* Step 14. */
static weir_status read_id(const draft *self, const weir_tree *id)
{
    weir_ld_term *term = self->term;
    const weir_slice name = term->name;
    if (id->kind == WEIR_TREE_NULL) return WEIR_OK;
    if (id->kind == WEIR_TREE_STRING) WEIR_TRY(expand(self, id->text, &term->iri));
    if (!weir_ld_keyword(term->iri) && !is_identifier(term->iri)) {
        return FAIL(self, id, "invalid IRI mapping: `%.*s` must stand for an IRI or a keyword",
                    WEIR_SHOW(name));
    }
    if (weir_ld_keyword(term->iri) == WEIR_LD_CONTEXT) {
        return FAIL(self, id, "invalid keyword alias: @context cannot have one");
    }
    if ((name.length > 2 && has((weir_slice){name.data + 1, name.length - 2}, ':')) ||
        has(name, '/')) {
        weir_slice itself;
        self->entry->state = DEFINED;
        WEIR_TRY(expand(self, name, &itself));
        if (weir_slice_equal(itself, term->iri)) return WEIR_OK;
        return FAIL(self, id, "invalid IRI mapping: `%.*s` is an IRI, and cannot stand for another",
                    WEIR_SHOW(name));
    }
    term->is_prefix = !self->fields && !has(name, ':') &&
                      (weir_ld_is_blank(term->iri) ||
                       weir_is_one_of(term->iri.data[term->iri.length - 1], ":/?#[]@"));
    return WEIR_OK;
}

/* Steps 15 to 18: the IRI follows from the name. */
static weir_status infer_iri(const draft *self)
{
    definer *all = self->definer;
    weir_ld_term *term = self->term;
    weir_slice head = all->context->vocab;
    weir_slice tail = term->name;
    weir_slice suffix;
    const weir_slice prefix = prefix_of(term->name, &suffix);
    if (prefix.length) {
        WEIR_TRY(define_named(all, prefix));
        const weir_ld_term *defined = weir_ld_find(all->context, prefix);
        head = defined && defined->iri.data ? defined->iri : WEIR_SLICE("");
        if (head.length) tail = suffix;
    } else if (weir_ld_keyword(term->name)) {
        head = WEIR_SLICE("");
    }
    if (!head.data) {
        return FAIL(self, self->entry->value,
                    "invalid IRI mapping: `%.*s` needs an @id, or the context a @vocab",
                    WEIR_SHOW(term->name));
    }
    term->iri = weir_node_text(weir_term_joined(all->arena, WEIR_IRI, head, tail));
    return weir_ld_charge(&all->how, term->iri.length, self->entry->value);
}

static weir_status read_container(const draft *self)
{
    const weir_tree *container = field(self, "@container");
    weir_ld_term *term = self->term;
    if (!container || (container->kind == WEIR_TREE_NULL && term->is_reverse)) return WEIR_OK;
    WEIR_EACH_ITEM (item, container) {
        const unsigned keyword = weir_ld_keyword(weir_ld_string(item));
        term->container |= keyword ? keyword : WEIR_LD_NONE;
    }
    const unsigned rest = term->container & ~(unsigned)(WEIR_LD_SET | WEIR_LD_GRAPH);
    const bool is_valid =
        term->container == WEIR_LD_LIST || rest == 0 || rest == WEIR_LD_ID ||
        rest == WEIR_LD_INDEX ||
        (!(term->container & WEIR_LD_GRAPH) && (rest == WEIR_LD_TYPE || rest == WEIR_LD_LANGUAGE));
    if (!is_valid) {
        return FAIL(self, container, "invalid container mapping: JSON-LD has no such container");
    }
    if (!(term->container & WEIR_LD_TYPE)) return WEIR_OK;
    if (!term->type.data) term->type = WEIR_SLICE("@id");
    if (weir_ld_keyword(term->type) & (WEIR_LD_ID | WEIR_LD_VOCAB)) return WEIR_OK;
    return FAIL(self, container, "invalid type mapping: a @type container needs @id or @vocab");
}

static weir_status read_index(const draft *self)
{
    const weir_tree *index = field(self, "@index");
    weir_slice iri = {0};
    if (!index) return WEIR_OK;
    if (index->kind == WEIR_TREE_STRING) WEIR_TRY(expand(self, index->text, &iri));
    self->term->index = index->text;
    if (self->term->container & WEIR_LD_INDEX && weir_iri_scheme_length(iri)) return WEIR_OK;
    return FAIL(self, index,
                "invalid term definition: @index must name a property, in an @index container");
}

/* It is tried now, so that a fault shows even if the term is never used. */
static weir_status read_scoped_context(const draft *self)
{
    const weir_tree *local = field(self, "@context");
    if (!local) return WEIR_OK;
    weir_ld_processing how = self->definer->how;
    const weir_ld_context *trial = self->definer->context;
    const bool is_nested_trial = how.is_trial;
    how.overrides_protected = how.is_trial = true;
    how.stops_at_nodes = false;
    self->term->context = local;
    self->term->base_url = how.base_url;
    const weir_status status = weir_ld_process(how, &trial, local);
    if (status != WEIR_OK && !is_nested_trial) {
        weir_error_prefix(self->definer->error, "invalid scoped context");
    }
    return status;
}

static weir_status read_language(const draft *self)
{
    weir_ld_term *term = self->term;
    const weir_tree *language = field(self, "@language");
    const weir_tree *direction = field(self, "@direction");
    if (field(self, "@type")) return WEIR_OK;
    if (language && !weir_ld_is_string_or_null(language)) {
        return FAIL(self, language, "invalid language mapping: it must be a string or null");
    }
    if (language) term->language = weir_ld_string(language);
    term->overrides = (language ? WEIR_LD_LANGUAGE : 0U) | (direction ? WEIR_LD_DIRECTION : 0U);
    return direction ? weir_ld_read_direction(direction, &term->direction, self->definer->error)
                     : WEIR_OK;
}

/* Steps 24 to 26. */
static weir_status read_rest(const draft *self)
{
    const unsigned allowed = WEIR_LD_ID | WEIR_LD_REVERSE | WEIR_LD_CONTAINER | WEIR_LD_CONTEXT |
                             WEIR_LD_DIRECTION | WEIR_LD_INDEX | WEIR_LD_LANGUAGE | WEIR_LD_NEST |
                             WEIR_LD_PREFIX | WEIR_LD_PROTECTED | WEIR_LD_TYPE;
    weir_ld_term *term = self->term;
    const weir_tree *nest = field(self, "@nest");
    const weir_tree *prefix = field(self, "@prefix");
    if (nest &&
        (nest->kind != WEIR_TREE_STRING || weir_ld_keyword(nest->text) & ~(unsigned)WEIR_LD_NEST)) {
        return FAIL(self, nest, "invalid @nest value: it must be a term or @nest");
    }
    if (nest) term->nest = nest->text;
    if (prefix && prefix->kind != WEIR_TREE_BOOLEAN) {
        return FAIL(self, prefix, "invalid @prefix value: it must be true or false");
    }
    if (prefix) term->is_prefix = weir_slice_is(prefix->text, "true");
    if (prefix && (has(term->name, ':') || has(term->name, '/') ||
                   (term->is_prefix && weir_ld_keyword(term->iri)))) {
        return FAIL(self, prefix, "invalid term definition: this cannot be a prefix");
    }
    WEIR_EACH_CHILD (each, self->fields) {
        if (weir_ld_keyword(each->name) & allowed) continue;
        return FAIL(self, each, "invalid term definition: it cannot have `%.*s`",
                    WEIR_SHOW(each->name));
    }
    return WEIR_OK;
}

static bool is_reserved(const weir_tree *value)
{
    return value && weir_ld_looks_like_keyword(weir_ld_string(value)) &&
           !weir_ld_keyword(value->text);
}

/* Steps 7 to 26. A term that stands for a keyword yet to come stays undefined. */
static weir_status fill_in(const draft *self, bool *is_defined)
{
    const weir_tree *value = self->entry->value;
    if (!self->fields && !weir_ld_is_string_or_null(value)) {
        return FAIL(self, value, "invalid term definition: it must be a string, an object or null");
    }
    const weir_tree *id = self->fields ? field(self, "@id") : value;
    const weir_tree *reverse = field(self, "@reverse");
    self->term->is_protected = self->definer->is_protected;
    WEIR_TRY(weir_tree_boolean(field(self, "@protected"), &self->term->is_protected,
                               self->definer->error));
    WEIR_TRY(read_type(self));
    *is_defined = !is_reserved(reverse ? reverse : id);
    if (!*is_defined) return WEIR_OK;
    const bool has_own_id =
        id && !(id->kind == WEIR_TREE_STRING && weir_slice_equal(id->text, self->term->name));
    WEIR_TRY(reverse      ? read_reverse(self, reverse)
             : has_own_id ? read_id(self, id)
                          : infer_iri(self));
    WEIR_TRY(read_container(self));
    WEIR_TRY(read_index(self));
    WEIR_TRY(read_scoped_context(self));
    WEIR_TRY(read_language(self));
    return read_rest(self);
}

static void put_meaning(weir_buffer *out, const weir_ld_term *term)
{
    const weir_slice texts[] = {term->iri,  term->type,     term->index,
                                term->nest, term->language, term->direction};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        weir_put_format(out, "%zu:", texts[i].data ? texts[i].length : SIZE_MAX);
        weir_put(out, texts[i]);
    }
    weir_put_format(out, "%u %u %d %d ", term->container, term->overrides, term->is_prefix,
                    term->is_reverse);
    if (term->context) weir_put_tree(out, term->context);
}

static weir_status check_unchanged(const draft *self, const weir_ld_term *old, bool is_defined)
{
    weir_buffer before = {.arena = self->definer->arena};
    weir_buffer after = before;
    put_meaning(&before, old);
    put_meaning(&after, self->term);
    WEIR_TRY(weir_ld_charge(&self->definer->how, 2 * (before.capacity + after.capacity),
                            self->entry->value));
    if (is_defined && weir_slice_equal(weir_buffer_slice(&before), weir_buffer_slice(&after))) {
        return WEIR_OK;
    }
    return FAIL(self, self->entry->value,
                "protected term redefinition: an earlier context protects `%.*s`",
                WEIR_SHOW(old->name));
}

/* Step 4. */
static bool may_redefine(const entry *wanted)
{
    if (weir_ld_keyword(wanted->name) != WEIR_LD_TYPE || wanted->value->kind != WEIR_TREE_MAP) {
        return false;
    }
    WEIR_EACH_CHILD (each, wanted->value) {
        const bool is_set =
            weir_slice_is(each->name, "@container") && weir_slice_is(each->text, "@set");
        if (!is_set && !weir_slice_is(each->name, "@protected")) return false;
    }
    return wanted->value->first != NULL;
}

static weir_status create(definer *all, entry *wanted)
{
    weir_ld_context *context = all->context;
    const weir_tree *value = wanted->value;
    const draft self = {all, wanted, value->kind == WEIR_TREE_MAP ? value : NULL,
                        WEIR_ARENA_NEW(all->arena, weir_ld_term)};
    WEIR_TRY(weir_ld_charge(&all->how, 2 * sizeof *self.term, value));
    if (wanted->name.length == 0) {
        return FAIL(&self, value, "invalid term definition: a term cannot be empty");
    }
    if (weir_ld_keyword(wanted->name) && !may_redefine(wanted)) {
        return FAIL(&self, value, "keyword redefinition: `%.*s` cannot be defined",
                    WEIR_SHOW(wanted->name));
    }
    if (weir_ld_looks_like_keyword(wanted->name) && !weir_ld_keyword(wanted->name)) return WEIR_OK;

    const weir_ld_term *old = weir_ld_find(context, wanted->name);
    bool is_defined;
    *self.term = (weir_ld_term){.name = wanted->name, .is_removed = true};
    weir_table_add_named(&context->terms, self.term);
    WEIR_TRY(fill_in(&self, &is_defined));
    self.term->is_removed = !is_defined;
    if (old && old->is_protected && !all->how.overrides_protected) {
        WEIR_TRY(check_unchanged(&self, old, is_defined));
        *self.term = *old;
    }
    context->protected_count += is_defined && self.term->is_protected;
    context->protected_count -= old && old->is_protected;
    return WEIR_OK;
}

static weir_status define(definer *self, entry *wanted)
{
    if (wanted->state == DEFINED) return WEIR_OK;
    if (wanted->state == UNDER_WAY) {
        return weir_tree_fail(wanted->value, self->error,
                              "cyclic IRI mapping: `%.*s` is defined by itself",
                              WEIR_SHOW(wanted->name));
    }
    wanted->state = UNDER_WAY;
    self->how.depth++;
    WEIR_TRY(create(self, wanted));
    self->how.depth--;
    wanted->state = DEFINED;
    return WEIR_OK;
}

weir_status weir_ld_define_terms(weir_ld_processing how, weir_ld_context *context,
                                 const weir_trees *entries, bool is_protected)
{
    weir_arena *arena = &how.reading->contexts->arena;
    definer self = {how, context, {.arena = arena}, is_protected, arena, how.reading->error};
    entry *all = weir_arena_zeroed(arena, entries->count, sizeof *all);
    for (size_t i = 0; i < entries->count; i++) {
        all[i] = (entry){entries->items[i]->name, entries->items[i], WAITING};
        weir_table_add_named(&self.entries, &all[i]);
    }
    for (size_t i = 0; i < entries->count; i++) WEIR_TRY(define(&self, &all[i]));
    return WEIR_OK;
}

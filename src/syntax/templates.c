#include "syntax/templates.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/names.h"
#include "syntax/scanner.h"

/* ---- Compiling */

typedef struct {
    weir_reading *reading;
    weir_prefixes *prefixes;
    bool is_template;
    weir_template *result;
} compiler;

#define FAIL(self, token, ...)                                                                     \
    weir_fail_at((self)->reading->error, (token)->position, WEIR_BAD_INPUT, __VA_ARGS__)

static bool is_mark(const weir_en_token *token, const char *mark)
{
    return token->form == WEIR_EN_BARE && weir_slice_is(token->text, mark);
}

/* <x:truck/{1}>, or with a prefix t:truck{1}. */
static weir_status compile_iri_pattern(compiler *self, const weir_en_token *token,
                                       weir_slot_term *term)
{
    weir_en_token head = *token;
    weir_slice rest = token->text;
    head.text = weir_slice_split(&rest, '{');
    uint64_t position;
    if (!weir_slice_to_count(weir_slice_split(&rest, '}'), &position) || position == 0 ||
        position > UINT16_MAX || weir_iri_allowed_length(rest) < rest.length) {
        return FAIL(self, token,
                    "an IRI may have one placeholder, as in <https://example.org/truck/{1}>");
    }
    weir_term before = WEIR_NO_TERM;
    if (head.text.length) {
        WEIR_TRY(weir_en_name(self->reading, self->prefixes, &head, false, &before));
    }
    *term = (weir_slot_term){.position = (unsigned)position,
                             .is_in_iri = true,
                             .before = before ? weir_node_text(before) : (weir_slice){0},
                             .after = rest};
    return WEIR_OK;
}

static weir_status compile_term(compiler *self, const weir_en_token *token, weir_place place,
                                bool is_name, weir_slot_term *term)
{
    weir_en_token unquoted = *token;
    if (self->is_template && token->form == WEIR_EN_QUOTED && token->text.length) {
        unquoted.form = WEIR_EN_BARE;
    }
    *term = (weir_slot_term){.position = weir_en_placeholder(&unquoted)};
    const bool is_iri =
        token->form == WEIR_EN_BRACKETED || (token->form == WEIR_EN_BARE && self->is_template);
    if (!term->position && is_iri && memchr(token->text.data, '{', token->text.length)) {
        WEIR_TRY(compile_iri_pattern(self, token, term));
    } else if (!term->position) {
        return is_name ? weir_en_name(self->reading, self->prefixes, token, place != WEIR_PREDICATE,
                                      &term->constant)
                       : weir_en_value(self->reading, self->prefixes, token, &term->constant);
    } else if (token->form == WEIR_EN_QUOTED || token->datatype.length || token->language.length) {
        if (is_name) return FAIL(self, token, "a literal cannot stand here");
        WEIR_TRY(weir_en_value(self->reading, self->prefixes, token, &term->constant));
    }
    term->is_in_iri |= is_name;
    if (place == WEIR_PREDICATE) return FAIL(self, token, "a property cannot be a placeholder");
    if (term->position > WEIR_EN_POSITIONS_MAX) {
        return FAIL(self, token, "a template may have %d positions", WEIR_EN_POSITIONS_MAX);
    }
    if (term->position > self->result->greatest_position) {
        self->result->greatest_position = term->position;
    }
    return WEIR_OK;
}

/* One entity: the tokens up to a `;` or the end. */
static weir_status compile_entity(compiler *self, const weir_en_token *tokens, size_t count)
{
    weir_template *result = self->result;
    if (count < 2 || count % 2) {
        return FAIL(self, &tokens[count ? count - 1 : 0],
                    "an entity is a type (or -), its own IRI, and pairs of a property and a value; "
                    "put a value that has spaces in quotes");
    }
    weir_template_row row = {.at[WEIR_PREDICATE] = {.constant = weir_vocabulary->type}};
    WEIR_TRY(compile_term(self, &tokens[1], WEIR_SUBJECT, true, &row.at[WEIR_SUBJECT]));
    for (size_t i = 0; i < count; i += 2) {
        const weir_en_token *object = &tokens[i ? i + 1 : 0];
        if (i) {
            WEIR_TRY(compile_term(self, &tokens[i], WEIR_PREDICATE, true, &row.at[WEIR_PREDICATE]));
        }
        if (is_mark(object, "-")) continue;
        WEIR_TRY(compile_term(self, object, WEIR_OBJECT, i == 0, &row.at[WEIR_OBJECT]));
        row.position = object->position;
        WEIR_ARENA_PUSH(self->reading->arena, &result->rows, row);
    }
    return WEIR_OK;
}

/* As its authors write a template, the entity's IRI ends in the id, and each packet is a new thing.
 */
static void take_id_from_entity(compiler *self)
{
    enum { ID_LENGTH_MIN = 6 };
    weir_template *result = self->result;
    const weir_slot_term entity = result->rows.items[0].at[WEIR_SUBJECT];
    if (entity.position || !weir_term_is(entity.constant, WEIR_IRI)) return;
    const weir_slice iri = weir_node_text(entity.constant);
    size_t start = iri.length;
    while (weir_hex_value(iri.data[start - 1]) >= 0 || iri.data[start - 1] == '-') start--;
    const weir_slice id = weir_slice_after(iri, start);
    if (id.length < ID_LENGTH_MIN || !weir_is_one_of(iri.data[start - 1], "#/:") ||
        (result->id.length && !weir_slice_equal(result->id, id))) {
        return;
    }
    result->id = id;
    const weir_term blank = weir_reading_labelled_blank(self->reading, id);
    WEIR_EACH (row, &result->rows) {
        for (weir_slot_term *term = row->at; term < row->at + 3; term += 2) {
            if (!term->position && weir_term_equal(term->constant, entity.constant)) {
                term->constant = blank;
            }
        }
    }
}

static void rank_positions(weir_arena *arena, weir_template *template)
{
    template->ranks = weir_arena_zeroed(arena, template->greatest_position + 1, sizeof(unsigned));
    WEIR_EACH (row, &template->rows) {
        for (size_t place = 0; place < 3; place++) template->ranks[row->at[place].position] = 1;
    }
    for (unsigned position = 1; position <= template->greatest_position; position++) {
        if (template->ranks[position]) template->ranks[position] = ++template->used_count;
    }
}

weir_status weir_template_compile(weir_reading *reading, weir_prefixes *prefixes,
                                  const weir_en_packet *packet, bool is_template,
                                  weir_template *template)
{
    weir_prefixes usual = {.arena = reading->arena};
    if (!prefixes) weir_prefixes_add_usual(prefixes = &usual);
    const weir_en_token *token = packet->tokens.items;
    const weir_en_token *const end = token + packet->tokens.count;
    const bool is_named = end - token > 2 && weir_en_id(token).length && is_mark(token + 1, "=");
    const weir_slice id = is_named ? weir_en_id(token) : template->id;
    *template =
        (weir_template){.id = id,
                        .text = packet->bytes,
                        .weight = weir_template_weight(packet->bytes.length, packet->tokens.count)};
    compiler self = {reading, prefixes, is_template || is_named, template};
    for (token += is_named ? 2 : 0; token < end;) {
        size_t count = 0;
        while (token + count < end && !is_mark(token + count, ";")) count++;
        WEIR_TRY(compile_entity(&self, token, count));
        token += count + (token + count < end);
    }
    if (template->rows.count == 0) {
        return FAIL(&self, packet, "this packet says nothing; give it a type or a property");
    }
    if (template->greatest_position) take_id_from_entity(&self);
    if (template->greatest_position || template->id.length) {
        rank_positions(reading->arena, template);
    }
    return weir_reading_locate(
        reading, weir_reading_weigh(reading, 1024 + template->greatest_position * sizeof(unsigned)),
        packet->position);
}

/* ---- Sets */

static const weir_template *find_in(const weir_templates *templates, weir_slice id)
{
    return templates ? weir_table_find_named(&templates->by_id, id) : NULL;
}

const weir_template *weir_templates_find(const weir_templates *templates, weir_slice id)
{
    const weir_template *found = find_in(templates->fixed, id);
    if (!found) found = find_in(templates, id);
    return found ? found : find_in(templates->learned, id);
}

static bool mean_the_same(const weir_template *a, const weir_template *b)
{
    for (size_t i = 0; i < 3 * a->rows.count && a->rows.count == b->rows.count; i++) {
        const weir_slot_term *x = &a->rows.items[i / 3].at[i % 3];
        const weir_slot_term *y = &b->rows.items[i / 3].at[i % 3];
        if (!weir_term_equal(x->constant, y->constant) || x->position != y->position ||
            x->is_in_iri != y->is_in_iri || !weir_slice_equal(x->before, y->before) ||
            !weir_slice_equal(x->after, y->after)) {
            return false;
        }
    }
    return a->rows.count == b->rows.count;
}

static uint64_t checksum_of(const weir_template *template)
{
    uint64_t sum = weir_checksum(template->id, 0);
    for (size_t i = 0; i < 3 * template->rows.count; i++) {
        const weir_slot_term *slot = &template->rows.items[i / 3].at[i % 3];
        sum += weir_hash_pair(weir_term_hash(slot->constant), 2 * slot->position + slot->is_in_iri);
        sum = weir_checksum(slot->after, weir_checksum(slot->before, sum));
    }
    return sum;
}

weir_status weir_templates_add(weir_templates *templates, const weir_template *template,
                               weir_error *error)
{
    const weir_template *known = weir_templates_find(templates, template->id);
    if (known && mean_the_same(known, template)) return WEIR_OK;
    if (find_in(templates->fixed, template->id)) {
        return weir_fail(error, WEIR_CONFLICT,
                         "the stream's `templates` give `%.*s` another meaning; use a new id",
                         WEIR_SHOW(template->id));
    }
    const weir_templates *learned = templates->learned ? templates->learned : &(weir_templates){0};
    if ((!known && templates->all.count + learned->all.count >= WEIR_TEMPLATES_MAX) ||
        template->id.length > WEIR_KEY_MAX ||
        templates->weight + learned->weight + template->weight >
            WEIR_TEMPLATES_WEIGHT_MAX + (known ? known->weight : 0)) {
        return weir_fail(
            error, WEIR_TOO_LARGE,
            "a stream may have %d templates, that take 64 MB in all, with ids of %d bytes",
            WEIR_TEMPLATES_MAX, WEIR_KEY_MAX);
    }
    templates->weight += template->weight;
    templates->by_id.arena = templates->arena;
    weir_template *own = weir_table_find_named(&templates->by_id, template->id);
    if (own) {
        *own = *template;
    } else {
        own = weir_arena_duplicate(templates->arena, template, sizeof *template);
        weir_table_add_named(&templates->by_id, own);
        WEIR_ARENA_PUSH(templates->arena, &templates->all, own);
    }
    own->checksum = checksum_of(own);
    return WEIR_OK;
}

static weir_status declare_packet(weir_templates *templates, weir_reading *reading,
                                  weir_prefixes *prefixes, weir_slice id,
                                  const weir_en_packet *packet)
{
    weir_template template = {.id = id};
    WEIR_TRY(weir_template_compile(reading, prefixes, packet, true, &template));
    if (template.id.length == 0) {
        return weir_fail(reading->error, WEIR_BAD_INPUT,
                         "this template needs an id; start it with `" WEIR_EN_ID_PREFIX "ID =`");
    }
    if (find_in(templates, template.id)) {
        return weir_fail(reading->error, WEIR_BAD_INPUT, "two templates have the id `%.*s`",
                         WEIR_SHOW(template.id));
    }
    return weir_templates_add(templates, &template, reading->error);
}

weir_status weir_templates_declare(weir_templates *templates, weir_prefixes *prefixes,
                                   weir_slice id, weir_slice text, weir_error *error)
{
    weir_reading reading = {
        .arena = templates->arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    weir_source source = {text, {text.data, {1, 1}}};
    WEIR_TRY(weir_check_utf8(text, source.locator.position, error));
    if (weir_slice_starts_with(id, WEIR_SLICE(WEIR_EN_ID_PREFIX))) {
        id = weir_slice_after(id, strlen(WEIR_EN_ID_PREFIX));
    }
    for (weir_en_packet packet;;) {
        WEIR_TRY(weir_en_scan(&reading, &source, &packet));
        if (packet.bytes.length == 0) return WEIR_OK;
        WEIR_TRY(weir_reading_locate(
            &reading, declare_packet(templates, &reading, prefixes, id, &packet), packet.position));
    }
}

typedef struct {
    weir_template template;
    weir_arena arena;
} kept_template;

/* Compiles it as weir_en_read did, so it means what it meant in its message. */
static weir_status compile_kept(kept_template *kept, weir_slice id, weir_slice text,
                                weir_error *error)
{
    weir_reading reading = {.arena = &kept->arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    weir_source source = {.rest = weir_arena_copy(&kept->arena, text)};
    source.locator.counted = source.rest.data;
    weir_en_packet packet;
    WEIR_TRY(weir_en_scan(&reading, &source, &packet));
    if (packet.bytes.length == 0) return weir_fail(error, WEIR_BAD_INPUT, "a template is missing");
    WEIR_TRY(weir_template_compile(&reading, NULL, &packet, false, &kept->template));
    kept->template.id = weir_arena_copy(&kept->arena, id);
    return WEIR_OK;
}

weir_status weir_templates_keep(weir_templates *templates, weir_slice id, weir_slice text,
                                weir_error *error)
{
    kept_template fresh = {0};
    if (compile_kept(&fresh, id, text, error) != WEIR_OK) {
        weir_arena_free(&fresh.arena);
        return error->status;
    }
    kept_template *kept = weir_table_find_named(&templates->by_id, id);
    const bool is_new = !kept;
    if (is_new) kept = WEIR_NEW(kept_template);
    templates->weight += fresh.template.weight - kept->template.weight;
    fresh.template.checksum = checksum_of(&fresh.template);
    weir_arena_free(&kept->arena);
    *kept = fresh;
    if (!is_new) return WEIR_OK;
    weir_table_add_named(&templates->by_id, kept);
    WEIR_PUSH(&templates->all, &kept->template);
    return WEIR_OK;
}

void weir_templates_free(weir_templates *templates)
{
    WEIR_EACH (each, &templates->all) weir_arena_free(&((kept_template *)*each)->arena);
    weir_table_free_all(&templates->by_id);
    free(templates->all.items);
    *templates = (weir_templates){0};
}

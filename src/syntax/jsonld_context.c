#include "syntax/jsonld_context.h"

#include <assert.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "syntax/epcis.h"
#include "syntax/json.h"

enum { CACHE_SIZE_MAX = 128 << 20, DEPTH_MAX = 200, ANCESTORS_MAX = 250 };

unsigned weir_ld_keyword(weir_slice text)
{
    static const char *const words[] = {
        "id",    "type",    "value",     "context",   "graph",   "language",  "list",  "set",
        "index", "reverse", "direction", "included",  "nest",    "json",      "none",  "vocab",
        "base",  "import",  "propagate", "protected", "version", "container", "prefix"};
    if (text.length < 2 || text.data[0] != '@') return 0;
    for (size_t i = 0; i < WEIR_COUNT(words); i++) {
        if (words[i][0] == text.data[1] && weir_slice_is(weir_slice_after(text, 1), words[i])) {
            return 1U << i;
        }
    }
    return 0;
}

bool weir_ld_looks_like_keyword(weir_slice text)
{
    if (text.length < 2 || text.data[0] != '@') return false;
    for (size_t i = 1; i < text.length; i++) {
        if (!weir_is_letter(text.data[i])) return false;
    }
    return true;
}

const weir_ld_term *weir_ld_find(const weir_ld_context *context, weir_slice name)
{
    for (; context && name.data; context = context->parent) {
        const weir_ld_term *term =
            context->terms.count ? weir_table_find_named(&context->terms, name) : NULL;
        if (term) return term->is_removed ? NULL : term;
    }
    return NULL;
}

static weir_slice joined(weir_arena *arena, weir_slice head, weir_slice tail)
{
    char *text = weir_arena_allocate(arena, head.length + tail.length + 1);
    memcpy(text, head.data, head.length);
    if (tail.length) memcpy(text + head.length, tail.data, tail.length);
    return (weir_slice){text, head.length + tail.length};
}

weir_slice weir_ld_expand_iri(weir_arena *arena, const weir_ld_context *context, weir_slice value,
                              unsigned relative)
{
    if (!value.data || weir_ld_keyword(value)) return value;
    if (weir_ld_looks_like_keyword(value)) return (weir_slice){0};
    const weir_ld_term *term = weir_ld_find(context, value);
    if (term && (relative & WEIR_LD_BY_VOCAB || weir_ld_keyword(term->iri))) return term->iri;
    weir_slice suffix = value;
    const weir_slice prefix = weir_slice_split(&suffix, ':');
    if (prefix.length && prefix.length < value.length) {
        if (weir_slice_is(prefix, "_") || weir_slice_starts_with(suffix, WEIR_SLICE("//"))) {
            return value;
        }
        term = weir_ld_find(context, prefix);
        if (term && term->iri.data && term->is_prefix) return joined(arena, term->iri, suffix);
        if (weir_iri_scheme_length(value)) return value;
    }
    if (relative & WEIR_LD_BY_VOCAB && context->vocab.data) {
        const bool has_two_fragments = memchr(value.data, '#', value.length) &&
                                       memchr(context->vocab.data, '#', context->vocab.length);
        return has_two_fragments ? (weir_slice){0} : joined(arena, context->vocab, value);
    }
    return relative & WEIR_LD_BY_BASE && !context->has_null_base
               ? weir_resolve(arena, context->base, value)
               : value;
}

/* ---- 4.1. weir_ld_charge bounds the recursion. */

static weir_arena *arena_of(const weir_ld_processing *how)
{
    return &how->reading->contexts->arena;
}

weir_status weir_ld_charge(const weir_ld_processing *how, size_t size, const weir_tree *at)
{
    weir_contexts *contexts = how->reading->contexts;
    contexts->cache_size += size;
    if (contexts->cache_size <= CACHE_SIZE_MAX && how->depth <= DEPTH_MAX) return WEIR_OK;
    return weir_fail_at(how->reading->error, at->position, WEIR_TOO_LARGE, "context overflow: %s",
                        how->depth > DEPTH_MAX
                            ? "its terms or contexts refer to one another too deeply, or for ever"
                            : "the document's contexts take over 128 MB once processed");
}

static weir_status derive(const weir_ld_processing *how, const weir_ld_context *from,
                          const weir_tree *at, weir_ld_context **derived)
{
    *derived = weir_arena_duplicate(arena_of(how), from, sizeof *from);
    (*derived)->parent = from;
    (*derived)->terms = (weir_table){.arena = arena_of(how)};
    if (++(*derived)->ancestor_count <= ANCESTORS_MAX) return weir_ld_charge(how, sizeof *from, at);
    return weir_fail_at(how->reading->error, at->position, WEIR_TOO_LARGE,
                        "context overflow: over %d contexts apply here at once", ANCESTORS_MAX);
}

/* The cache's key is what a result was made from: these, followed by some text. */
typedef struct {
    const void *context, *local;
    size_t variant;
} cause;

typedef struct {
    weir_slice key;
    const void *result;
} cached;

static weir_slice key_for(weir_reading *reading, cause from, weir_slice text)
{
    return joined(reading->arena, (weir_slice){(const char *)&from, sizeof from}, text);
}

static const void *recall(const weir_reading *reading, weir_slice key)
{
    const cached *found = weir_table_find_named(&reading->contexts->cache, key);
    return found ? found->result : NULL;
}

static void remember(weir_reading *reading, weir_slice key, const void *result)
{
    weir_contexts *contexts = reading->contexts;
    const cached entry = {weir_arena_copy(&contexts->arena, key), result};
    contexts->cache_size += key.length + 2 * sizeof entry;
    weir_table_add_named(&contexts->cache,
                         weir_arena_duplicate(&contexts->arena, &entry, sizeof entry));
}

enum { INITIAL = 100, DOCUMENT, INLINE };

const weir_ld_context *weir_ld_initial_context(weir_reading *reading)
{
    const weir_slice key = key_for(reading, (cause){.variant = INITIAL}, reading->base);
    const weir_ld_context *known = recall(reading, key);
    if (known) return known;
    weir_ld_context *initial = WEIR_ARENA_NEW(&reading->contexts->arena, weir_ld_context);
    initial->base = weir_arena_copy(&reading->contexts->arena, reading->base);
    remember(reading, key, initial);
    return initial;
}

/* Parses JSON that is known to be good, and lasts as long as the cache, into the cache. */
static const weir_tree *parse_to_keep(weir_reading *reading, weir_slice text, weir_position origin)
{
    weir_reading keeping = {.arena = &reading->contexts->arena,
                            .limits = &WEIR_DOCUMENT_LIMITS,
                            .error = reading->error};
    weir_json_parser parser;
    weir_tree *tree;
    weir_json_start(&parser, &keeping, text, origin);
    weir_json_next(&parser, &tree);
    weir_tree_drop_repeats(tree, NULL, NULL);
    reading->contexts->cache_size += keeping.weight + text.length;
    return tree;
}

static weir_status refuse_unknown(weir_reading *reading, weir_slice url, const weir_tree *reference)
{
    enum { SHOWN_MAX = 200 };
    const bool is_shown =
        weir_iri_is_valid(url) && !memchr(url.data, '\'', url.length) && url.length <= SHOWN_MAX;
    const weir_context_documents known = weir_contexts_list(reading->contexts, reading->arena);
    weir_suggestion suggestion = {.typed = url};
    WEIR_EACH (document, &known) weir_suggestion_offer(&suggestion, document->url);
    return weir_tree_fail(
        reference, reading->error,
        "weir does not have this JSON-LD context, and never fetches one by itself; "
        "run `weir context add '%s' [FILE]`, or list it in `contexts`%s%.*s",
        is_shown ? weir_arena_copy(reading->arena, url).data : "URL",
        suggestion.best.length ? "; a URL must match exactly, and it has " : "",
        WEIR_SHOW(suggestion.best));
}

static weir_status load(const weir_ld_processing *how, const weir_tree *reference, weir_slice *url,
                        const weir_tree **context)
{
    weir_reading *reading = how->reading;
    *url = how->base_url.length ? weir_iri_resolve(arena_of(how), how->base_url, reference->text)
                                : reference->text;
    WEIR_TRY(weir_ld_charge(how, url->length + sizeof *reference, reference));
    const weir_context_document *document = weir_contexts_find(reading->contexts, *url);
    const weir_slice text = document ? document->text : weir_epcis_context(*url);
    if (text.length == 0) return refuse_unknown(reading, *url, reference);
    const weir_slice key =
        key_for(reading, (cause){.local = text.data, .variant = DOCUMENT}, (weir_slice){0});
    *context = recall(reading, key);
    if (*context) return WEIR_OK;
    *context = weir_tree_get(parse_to_keep(reading, text, (weir_position){1, 1}), "@context");
    remember(reading, key, *context);
    return WEIR_OK;
}

/* Moves an error from within another document to the place that refers to it. Only the outermost
 * is named, since that is the one the user has written. */
static weir_status blame(weir_status status, const weir_ld_loading *loading,
                         const weir_tree *reference, weir_error *error)
{
    if (status == WEIR_OK) return status;
    if (!loading->outer) {
        weir_error_prefix(error, "on line %u of the context <%.*s>", error->position.line,
                          WEIR_SHOW(loading->url));
    }
    error->position = reference->position;
    return status;
}

static weir_status process_remote(weir_ld_processing how, const weir_ld_context **context,
                                  const weir_tree *reference)
{
    weir_ld_loading loading = {.outer = how.loading};
    const weir_tree *remote = NULL;
    WEIR_TRY(load(&how, reference, &loading.url, &remote));
    assert(remote != NULL); /* A document is checked for its @context when it is added. */
    for (const weir_ld_loading *outer = how.loading; how.is_trial && outer; outer = outer->outer) {
        if (weir_slice_equal(outer->url, loading.url)) return WEIR_OK;
    }
    how.loading = &loading;
    how.base_url = loading.url;
    how.stops_at_nodes = false;
    return blame(weir_ld_process(how, context, remote), &loading, reference, how.reading->error);
}

weir_status weir_ld_read_direction(const weir_tree *value, weir_slice *direction, weir_error *error)
{
    *direction = weir_ld_string(value);
    if (value->kind == WEIR_TREE_NULL || weir_slice_is(*direction, "ltr") ||
        weir_slice_is(*direction, "rtl")) {
        return WEIR_OK;
    }
    return weir_tree_fail(value, error, "invalid base direction: it must be \"ltr\" or \"rtl\"");
}

/* The entries of a context and of the one that it imports. Of two with one name, it keeps the
 * first. */
static weir_status gather(const weir_ld_processing *how, const weir_tree *local,
                          weir_table *by_name, weir_trees *terms)
{
    const unsigned settings = WEIR_LD_BASE | WEIR_LD_DIRECTION | WEIR_LD_IMPORT | WEIR_LD_LANGUAGE |
                              WEIR_LD_PROPAGATE | WEIR_LD_PROTECTED | WEIR_LD_VERSION |
                              WEIR_LD_VOCAB;
    weir_error *error = how->reading->error;
    const weir_tree *import = weir_tree_get(local, "@import");
    const weir_tree *sources[2] = {local};
    weir_slice url;
    if (import && import->kind != WEIR_TREE_STRING) {
        return weir_tree_fail(import, error, "invalid @import value: it must be a URL");
    }
    if (import) WEIR_TRY(load(how, import, &url, &sources[1]));
    if (import && (sources[1]->kind != WEIR_TREE_MAP || weir_tree_get(sources[1], "@import"))) {
        return weir_tree_fail(
            import, error, "%s: what is imported must be one object with no @import",
            sources[1]->kind == WEIR_TREE_MAP ? "invalid context entry" : "invalid remote context");
    }
    for (size_t i = 0; i < WEIR_COUNT(sources); i++) {
        WEIR_EACH_CHILD (entry, sources[i]) {
            WEIR_TRY(weir_ld_charge(how, sizeof *entry, local));
            if (weir_table_find_named(by_name, entry->name)) continue;
            weir_table_add_named(by_name, entry);
            if (!(weir_ld_keyword(entry->name) & settings)) {
                WEIR_ARENA_PUSH(by_name->arena, terms, entry);
            }
        }
    }
    return WEIR_OK;
}

static const weir_tree *setting(const weir_table *by_name, const char *name)
{
    return weir_table_find_named(by_name, weir_slice_of(name));
}

/* Steps 5.7 to 5.10. */
static weir_status apply_settings(const weir_ld_processing *how, weir_ld_context *context,
                                  const weir_table *entries)
{
    weir_error *error = how->reading->error;
    const weir_tree *base = how->loading ? NULL : setting(entries, "@base");
    const weir_tree *vocab = setting(entries, "@vocab");
    const weir_tree *language = setting(entries, "@language");
    const weir_tree *direction = setting(entries, "@direction");
    if (base) {
        const weir_slice text = weir_ld_string(base);
        if (!weir_ld_is_string_or_null(base) ||
            (text.data && context->has_null_base && !weir_iri_scheme_length(text))) {
            return weir_tree_fail(base, error, "invalid base IRI: it must be an IRI or null");
        }
        context->has_null_base = !text.data;
        context->base = text.data ? weir_resolve(arena_of(how), context->base, text) : text;
        if (context->base.length > WEIR_BASE_MAX) {
            return weir_tree_fail(base, error, "a base may have %d bytes", WEIR_BASE_MAX);
        }
    }
    if (vocab) {
        if (!weir_ld_is_string_or_null(vocab)) {
            return weir_tree_fail(vocab, error, "invalid vocab mapping: it must be an IRI or null");
        }
        context->vocab = weir_ld_expand_iri(arena_of(how), context, weir_ld_string(vocab),
                                            WEIR_LD_BY_VOCAB | WEIR_LD_BY_BASE);
        WEIR_TRY(weir_ld_charge(how, context->vocab.length, vocab));
    }
    if (language && !weir_ld_is_string_or_null(language)) {
        return weir_tree_fail(language, error,
                              "invalid default language: it must be a string or null");
    }
    if (language) context->language = weir_ld_string(language);
    return direction ? weir_ld_read_direction(direction, &context->direction, error) : WEIR_OK;
}

static weir_status process_definition(weir_ld_processing how, const weir_ld_context **context,
                                      const weir_tree *local)
{
    weir_error *error = how.reading->error;
    weir_table entries = {.arena = arena_of(&how)};
    weir_trees terms = {0};
    WEIR_TRY(gather(&how, local, &entries, &terms));
    const weir_tree *version = setting(&entries, "@version");
    const weir_tree *propagate = setting(&entries, "@propagate");
    const weir_tree *protect = setting(&entries, "@protected");
    if (version && (version->kind != WEIR_TREE_NUMBER || !weir_slice_is(version->text, "1.1"))) {
        return weir_tree_fail(version, error, "invalid @version value: it must be the number 1.1");
    }
    if (propagate && propagate->kind != WEIR_TREE_BOOLEAN) {
        return weir_tree_fail(propagate, error,
                              "invalid @propagate value: it must be true or false");
    }
    bool is_protected = false;
    WEIR_TRY(weir_tree_boolean(protect, &is_protected, error));
    weir_ld_context *result;
    WEIR_TRY(derive(&how, *context, local, &result));
    WEIR_TRY(apply_settings(&how, result, &entries));
    *context = result;
    return weir_ld_define_terms(how, result, &terms, is_protected);
}

static weir_status process_null(const weir_ld_processing *how, const weir_ld_context **context,
                                const weir_tree *local)
{
    if ((*context)->protected_count && !how->overrides_protected) {
        return weir_tree_fail(local, how->reading->error,
                              "invalid context nullification: it would clear protected terms");
    }
    weir_ld_context *fresh;
    WEIR_TRY(derive(how, weir_ld_initial_context(how->reading), local, &fresh));
    if (how->stops_at_nodes) fresh->previous = (*context)->previous;
    *context = fresh;
    return WEIR_OK;
}

weir_status weir_ld_process(weir_ld_processing how, const weir_ld_context **context,
                            const weir_tree *local)
{
    how.depth++;
    WEIR_TRY(weir_ld_charge(&how, 0, local));
    const weir_tree *propagate =
        local->kind == WEIR_TREE_MAP ? weir_tree_get(local, "@propagate") : NULL;
    if (propagate) how.stops_at_nodes = weir_slice_is(propagate->text, "false");
    if (how.stops_at_nodes && !(*context)->previous) {
        weir_ld_context *marked;
        WEIR_TRY(derive(&how, *context, local, &marked));
        marked->previous = *context;
        *context = marked;
    }
    WEIR_EACH_ITEM (item, local) {
        switch (item->kind) {
        case WEIR_TREE_NULL: WEIR_TRY(process_null(&how, context, item)); break;
        case WEIR_TREE_STRING: WEIR_TRY(process_remote(how, context, item)); break;
        case WEIR_TREE_MAP: WEIR_TRY(process_definition(how, context, item)); break;
        default:
            return weir_tree_fail(item, how.reading->error,
                                  "invalid local context: it must be an object, a URL or null");
        }
    }
    return WEIR_OK;
}

static weir_status process_and_remember(weir_ld_processing how, weir_slice key,
                                        const weir_ld_context **context, const weir_tree *local)
{
    WEIR_TRY(weir_ld_process(how, context, local));
    remember(how.reading, key, *context);
    return WEIR_OK;
}

weir_status weir_ld_apply(weir_reading *reading, const weir_ld_context **context,
                          const weir_tree *local)
{
    const weir_slice key =
        key_for(reading, (cause){*context, NULL, INLINE + local->kind}, local->text);
    const weir_ld_context *known = recall(reading, key);
    if (known) {
        *context = known;
        return WEIR_OK;
    }
    weir_tree scalar = *local;
    scalar.text = weir_arena_copy(&reading->contexts->arena, local->text);
    const weir_ld_processing how = {.reading = reading,
                                    .base_url = weir_ld_initial_context(reading)->base};
    return process_and_remember(how, key, context,
                                local->kind < WEIR_TREE_LIST
                                    ? &scalar
                                    : parse_to_keep(reading, scalar.text, local->position));
}

weir_status weir_ld_apply_scoped(weir_reading *reading, const weir_ld_context **context,
                                 const weir_ld_term *term, weir_ld_scope scope,
                                 const weir_tree *use)
{
    if (!term || !term->context) return WEIR_OK;
    const weir_slice key = key_for(reading, (cause){*context, term, scope}, (weir_slice){0});
    const weir_ld_context *known = recall(reading, key);
    if (known) {
        *context = known;
        return WEIR_OK;
    }
    const weir_ld_processing how = {.reading = reading,
                                    .base_url = term->base_url,
                                    .overrides_protected = scope == WEIR_LD_FOR_PROPERTY,
                                    .stops_at_nodes = scope == WEIR_LD_FOR_TYPE};
    const weir_status status = process_and_remember(how, key, context, term->context);
    if (status != WEIR_OK) reading->error->position = use->position;
    return status;
}

#include "syntax/contexts.h"

#include "rdf/iri.h"
#include "syntax/json.h"

enum { CACHE_KEPT_MAX = 16 << 20 };

const weir_context_document *weir_contexts_find(const weir_contexts *contexts, weir_slice url)
{
    return weir_table_find_named(&contexts->documents, url);
}

static void empty_cache(weir_contexts *contexts)
{
    weir_table_free(&contexts->cache);
    weir_arena_free(&contexts->arena);
    contexts->cache_size = 0;
}

void weir_contexts_set(weir_contexts *contexts, weir_context_document document)
{
    empty_cache(contexts);
    weir_context_document *old = weir_table_find_named(&contexts->documents, document.url);
    if (old) {
        weir_table_remove_named(&contexts->documents, old);
        contexts->checksum -= weir_checksum(old->text, weir_hash(old->url));
    }
    if (document.text.length) {
        weir_context_document *kept = weir_table_create_named(&contexts->documents, document.url,
                                                              sizeof *kept + document.text.length);
        kept->text = (weir_slice){memcpy(kept + 1, document.text.data, document.text.length),
                                  document.text.length};
        kept->is_from_config = document.is_from_config;
        contexts->checksum += weir_checksum(kept->text, weir_hash(kept->url));
    }
    free(old);
}

static int compare_urls(const void *a, const void *b)
{
    return weir_slice_compare(((const weir_context_document *)a)->url,
                              ((const weir_context_document *)b)->url);
}

weir_context_documents weir_contexts_list(const weir_contexts *contexts, weir_arena *arena)
{
    weir_context_documents all = {0};
    size_t cursor = 0;
    for (const weir_context_document *each;
         (each = weir_table_next(&contexts->documents, &cursor));) {
        WEIR_ARENA_PUSH(arena, &all, *each);
    }
    WEIR_SORT(&all, compare_urls);
    return all;
}

weir_status weir_context_check(weir_context_document document, weir_error *error)
{
    if (!weir_iri_is_valid(document.url) || document.url.length > WEIR_KEY_MAX) {
        return weir_fail(error, WEIR_BAD_INPUT, "`%.*s` is not an absolute URL",
                         WEIR_SHOW(document.url));
    }
    weir_arena arena = {0};
    weir_limits limits = WEIR_DOCUMENT_LIMITS;
    limits.nesting = WEIR_DEFAULT_LIMITS.nesting;
    weir_reading reading = {.arena = &arena, .limits = &limits, .error = error};
    weir_tree *tree;
    weir_status status = weir_json_parse(&reading, document.text, &tree);
    if (status == WEIR_OK && !weir_tree_get(tree, "@context")) {
        status = weir_tree_fail(tree, error, "a context is a JSON object with an \"@context\"");
    }
    weir_arena_free(&arena);
    return status;
}

void weir_contexts_trim(weir_contexts *contexts)
{
    if (contexts->cache_size > CACHE_KEPT_MAX) empty_cache(contexts);
}

void weir_contexts_free(weir_contexts *contexts)
{
    empty_cache(contexts);
    weir_table_free_all(&contexts->documents);
    contexts->checksum = 0;
}

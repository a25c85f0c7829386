#include "syntax/names.h"

#include "rdf/iri.h"
#include "rdf/vocabulary.h"

weir_term weir_json_property(weir_arena *arena, weir_slice name)
{
    /* Encoding '%' too keeps different names apart. The others have a meaning in an IRI. */
    weir_buffer local = {.arena = arena};
    size_t copied = 0;
    for (size_t i = 0; i < name.length; i++) {
        const uint8_t c = (uint8_t)name.data[i];
        if (weir_class_has(&weir_iri_bytes, (char)c) && c != '%' && c != '#' && c != '[' &&
            c != ']')
            continue;
        weir_put(&local, (weir_slice){name.data + copied, i - copied});
        weir_put_format(&local, "%%%02X", c);
        copied = i + 1;
    }
    if (copied) weir_put(&local, weir_slice_after(name, copied));
    return weir_term_joined(arena, WEIR_IRI, WEIR_SLICE(WEIR_DATA),
                            copied ? weir_buffer_slice(&local) : name);
}

weir_term weir_expand_prefixed(weir_arena *arena, weir_prefixes *prefixes, weir_slice text)
{
    weir_slice local = text;
    const weir_slice name = weir_slice_split(&local, ':');
    if (name.length == text.length || weir_slice_starts_with(local, WEIR_SLICE("//"))) {
        return WEIR_NO_TERM;
    }
    const weir_prefix *prefix = weir_prefixes_find(prefixes, name);
    return prefix ? weir_term_joined(arena, WEIR_IRI, prefix->iri, local) : WEIR_NO_TERM;
}

weir_slice weir_without_brackets(weir_slice text)
{
    if (text.length < 2 || text.data[0] != '<' || text.data[text.length - 1] != '>') return text;
    return (weir_slice){text.data + 1, text.length - 2};
}

weir_status weir_name_read(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                           weir_term *iri, weir_error *error)
{
    const weir_slice inner = weir_without_brackets(text);
    *iri = inner.length == text.length ? weir_expand_prefixed(arena, prefixes, text)
                                       : weir_term_iri(arena, inner);
    if (!*iri && weir_iri_is_evident(text)) *iri = weir_term_iri(arena, text);
    if (!*iri) {
        const weir_slice prefix = weir_slice_split(&(weir_slice){text.data, text.length}, ':');
        if (prefix.length < text.length) {
            return weir_fail(error, WEIR_BAD_INPUT,
                             "the prefix `%.*s:` is not declared; add it to the config's "
                             "`prefixes`, or write the IRI in <...>",
                             WEIR_SHOW(prefix));
        }
        *iri = weir_json_property(arena, text);
    }
    if (text.length && weir_iri_is_valid(weir_node_text(*iri))) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "`%.*s` is not a valid IRI", WEIR_SHOW(text));
}

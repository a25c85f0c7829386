#include "rdf/iri.h"

#include "base/text.h"

const weir_byte_class weir_iri_bytes = WEIR_BYTE_CLASS(WEIR_IRI_BYTES, true);

size_t weir_iri_allowed_length(weir_slice text)
{
    return weir_run_length(&weir_iri_bytes, text);
}

size_t weir_iri_scheme_length(weir_slice iri)
{
    if (weir_slice_starts_with(iri, WEIR_SLICE("https:"))) return 5;
    if (weir_slice_starts_with(iri, WEIR_SLICE("http:"))) return 4;
    if (iri.length == 0 || !weir_is_letter(iri.data[0])) return 0;
    for (size_t i = 1; i < iri.length; i++) {
        const char c = iri.data[i];
        if (c == ':') return i;
        if (!weir_is_alphanumeric(c) && c != '+' && c != '-' && c != '.') break;
    }
    return 0;
}

bool weir_iri_is_valid(weir_slice iri)
{
    return weir_iri_scheme_length(iri) > 0 && weir_iri_allowed_length(iri) == iri.length &&
           weir_utf8_valid_length(iri) == iri.length;
}

bool weir_iri_is_evident(weir_slice text)
{
    const weir_slice scheme = {text.data, weir_iri_scheme_length(text)};
    if (scheme.length == 0 || !weir_iri_is_valid(text)) return false;
    return weir_slice_starts_with(weir_slice_after(text, scheme.length), WEIR_SLICE("://")) ||
           weir_slice_is(scheme, "urn") || weir_slice_is(scheme, "mailto") ||
           weir_slice_is(scheme, "file") || weir_slice_is(scheme, "did");
}

/* Each part keeps its delimiter, so an absent part differs from an empty one. */
typedef struct {
    weir_slice scheme, authority, path, query, fragment;
} iri_parts;

static weir_slice take_until(weir_slice *text, size_t start, const char *stops)
{
    size_t end = start;
    while (end < text->length && !weir_is_one_of(text->data[end], stops)) end++;
    const weir_slice taken = {text->data, end};
    *text = weir_slice_after(*text, end);
    return taken;
}

static iri_parts split(weir_slice iri)
{
    iri_parts parts = {0};
    const size_t scheme_length = weir_iri_scheme_length(iri);
    parts.scheme = (weir_slice){iri.data, scheme_length ? scheme_length + 1 : 0};
    iri = weir_slice_after(iri, parts.scheme.length);
    if (weir_slice_starts_with(iri, WEIR_SLICE("//"))) parts.authority = take_until(&iri, 2, "/?#");
    parts.path = take_until(&iri, 0, "?#");
    parts.query = take_until(&iri, 0, "#");
    parts.fragment = iri;
    return parts;
}

static void put_without_dot_segments(weir_buffer *out, weir_slice path)
{
    const size_t start = out->length;
    while (path.length) {
        const bool rooted = path.data[0] == '/';
        const weir_slice segment = take_until(&path, rooted, "/");
        const weir_slice name = weir_slice_after(segment, rooted);
        const bool goes_up = weir_slice_is(name, "..");
        if (!goes_up && !weir_slice_is(name, ".")) {
            weir_put(out, segment);
        } else if (!rooted) {
            path = weir_slice_after(path, path.length > 0);
        } else {
            while (goes_up && out->length > start && out->data[--out->length] != '/') continue;
            if (path.length == 0) weir_put_char(out, '/');
        }
    }
}

weir_slice weir_iri_resolve(weir_arena *arena, weir_slice base, weir_slice reference)
{
    const iri_parts from = split(base);
    iri_parts to = split(reference);
    if (to.scheme.length) return reference;

    weir_buffer out = {0}; /* Not in the arena: it may be far longer on the way than at the end. */
    weir_put(&out, from.scheme);
    weir_put(&out, to.authority.length ? to.authority : from.authority);
    if (to.authority.length || (to.path.length && to.path.data[0] == '/')) {
        put_without_dot_segments(&out, to.path);
    } else if (to.path.length == 0) {
        weir_put(&out, from.path);
        if (to.query.length == 0) to.query = from.query;
    } else {
        weir_slice folder = from.path;
        while (folder.length && folder.data[folder.length - 1] != '/') folder.length--;
        weir_buffer merged = {0};
        weir_put(&merged, from.authority.length && !folder.length ? WEIR_SLICE("/") : folder);
        weir_put(&merged, to.path);
        put_without_dot_segments(&out, weir_buffer_slice(&merged));
        weir_buffer_free(&merged);
    }
    weir_put(&out, to.query);
    weir_put(&out, to.fragment);
    const weir_slice resolved = weir_arena_copy(arena, weir_buffer_slice(&out));
    weir_buffer_free(&out);
    return resolved;
}

void weir_put_iri_safe(weir_buffer *out, weir_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!weir_class_has(&weir_iri_bytes, text.data[i])) {
            weir_put_percent_encoded(out, (weir_slice){text.data + i, 1});
        } else {
            weir_put_char(out, text.data[i]);
        }
    }
}

weir_slice weir_iri_local_name(weir_slice iri)
{
    size_t start = iri.length;
    while (start > 0 && !weir_is_one_of(iri.data[start - 1], "#/:")) start--;
    return weir_slice_after(iri, start);
}

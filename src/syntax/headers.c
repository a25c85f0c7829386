#include "syntax/headers.h"

/* Like weir_slice_split, but it passes over what is in quotes. */
static weir_slice split_unquoted(weir_slice *rest, char separator)
{
    size_t length = 0;
    for (bool is_quoted = false; length < rest->length; length++) {
        const char c = rest->data[length];
        if (c == separator && !is_quoted) break;
        if (c == '"') is_quoted = !is_quoted;
        if (c == '\\' && is_quoted && length + 1 < rest->length) length++;
    }
    const weir_slice head = {rest->data, length};
    *rest = weir_slice_after(*rest, length + (length < rest->length));
    return head;
}

/* A link with an anchor is about something else. */
static bool has_relation(weir_slice parameters, const char *relation)
{
    bool has = false;
    while (parameters.length) {
        weir_slice value = split_unquoted(&parameters, ';');
        const weir_slice name = weir_slice_trim(weir_slice_split(&value, '='));
        if (weir_slice_is_folded(name, "anchor")) return false;
        value = weir_slice_trim(value);
        if (value.length >= 2 && value.data[0] == '"') {
            value = (weir_slice){value.data + 1, value.length - 2};
        }
        while (weir_slice_is_folded(name, "rel") && value.length) {
            has |= weir_slice_is_folded(weir_slice_split(&value, ' '), relation);
        }
    }
    return has;
}

bool weir_links_next(weir_slice *rest, const char *relation, weir_slice *target)
{
    for (weir_slice_split(rest, '<'); rest->length; weir_slice_split(rest, '<')) {
        *target = weir_slice_split(rest, '>');
        if (has_relation(split_unquoted(rest, ','), relation)) return true;
    }
    return false;
}

weir_slice weir_header_parameter(weir_slice header, const char *name)
{
    while (header.length) {
        weir_slice value = weir_slice_split(&header, ';');
        if (!weir_slice_is_folded(weir_slice_trim(weir_slice_split(&value, '=')), name)) continue;
        value = weir_slice_trim(value);
        if (!weir_slice_starts_with(value, WEIR_SLICE("\""))) return value;
        value = weir_slice_after(value, 1);
        return weir_slice_split(&value, '"');
    }
    return (weir_slice){0};
}

bool weir_tags_name(weir_slice tags, weir_slice own, bool may_be_weak)
{
    while (tags.length) {
        weir_slice tag = weir_slice_trim(weir_slice_split(&tags, ','));
        if (may_be_weak && weir_slice_starts_with(tag, WEIR_SLICE("W/"))) {
            tag = weir_slice_after(tag, 2);
        }
        if (weir_slice_is(tag, "*") || weir_slice_equal(tag, own)) return true;
    }
    return false;
}

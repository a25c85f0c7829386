#include "syntax/xml.h"

#include <expat.h>

#include "base/text.h"
#include "syntax/scanner.h"

weir_xml_name weir_xml_name_of(const char *reported)
{
    weir_slice rest = weir_slice_of(reported);
    const weir_slice first = weir_slice_split(&rest, WEIR_XML_NAME_SEPARATOR);
    if (rest.length == 0) return (weir_xml_name){.local = first};
    const weir_slice local = weir_slice_split(&rest, WEIR_XML_NAME_SEPARATOR);
    return (weir_xml_name){first, local, rest};
}

bool weir_is_xml_name(weir_slice text)
{
    uint32_t character;
    size_t at = 0;
    for (size_t size; (size = weir_utf8_decode(weir_slice_after(text, at), &character));
         at += size) {
        if (!weir_is_name_character(character, at == 0)) return false;
    }
    return at > 0 && at == text.length;
}

bool weir_xml_parsers_take_name(weir_slice name)
{
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser) return false;
    const bool is_taken = XML_Parse(parser, "<", 1, false) == XML_STATUS_OK &&
                          XML_Parse(parser, name.data, (int)name.length, false) == XML_STATUS_OK &&
                          XML_Parse(parser, "/>", 2, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return is_taken;
}

static const char *escape_for(char byte, weir_xml_place place)
{
    switch (byte) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '\r': return "&#xD;";
    case '>': return place == WEIR_XML_ATTRIBUTE ? NULL : "&gt;";
    case '"': return place == WEIR_XML_ATTRIBUTE ? "&quot;" : NULL;
    case '\t': return place == WEIR_XML_ATTRIBUTE ? "&#x9;" : NULL;
    case '\n': return place == WEIR_XML_TEXT ? NULL : "&#xA;";
    default: return NULL;
    }
}

bool weir_put_xml_text(weir_buffer *out, weir_slice text, weir_xml_place place)
{
    for (size_t i = 0; i < text.length; i++) {
        const char *escape = escape_for(text.data[i], place);
        if ((uint8_t)text.data[i] < ' ' && !weir_is_space(text.data[i])) return false;
        weir_put(out, escape ? weir_slice_of(escape) : (weir_slice){text.data + i, 1});
    }
    return weir_slice_find(text, WEIR_SLICE("\xEF\xBF\xBE")) == SIZE_MAX &&
           weir_slice_find(text, WEIR_SLICE("\xEF\xBF\xBF")) == SIZE_MAX;
}

/* ---- Literals */

typedef struct weir_xml_binding {
    weir_slice prefix, namespace;
    size_t depth;
} binding;

typedef struct {
    weir_xml_name name;
    weir_slice value;
} attribute;

static void put_name(weir_buffer *out, weir_xml_name name)
{
    weir_put(out, name.prefix);
    if (name.prefix.length) weir_put_char(out, ':');
    weir_put(out, name.local);
}

static void put_attribute(weir_buffer *out, attribute written)
{
    weir_put_char(out, ' ');
    put_name(out, written.name);
    weir_put_text(out, "=\"");
    weir_put_xml_text(out, written.value, WEIR_XML_ATTRIBUTE);
    weir_put_char(out, '"');
}

static int compare_prefixes(const void *a, const void *b)
{
    return weir_slice_compare(((const weir_xml_name *)a)->prefix,
                              ((const weir_xml_name *)b)->prefix);
}

static int compare_attributes(const void *a, const void *b)
{
    const weir_xml_name *x = &((const attribute *)a)->name;
    const weir_xml_name *y = &((const attribute *)b)->name;
    const int order = weir_slice_compare(x->namespace, y->namespace);
    return order ? order : weir_slice_compare(x->local, y->local);
}

static void declare(weir_xml_literal *literal, weir_xml_name name)
{
    weir_arena *arena = literal->text.arena;
    weir_slice in_force = {0};
    WEIR_EACH (each, &literal->bindings) {
        if (weir_slice_equal(each->prefix, name.prefix)) in_force = each->namespace;
    }
    if (weir_slice_equal(in_force, name.namespace) || weir_slice_is(name.prefix, "xml")) return;
    WEIR_ARENA_PUSH(arena, &literal->bindings,
                    (binding){weir_arena_copy(arena, name.prefix),
                              weir_arena_copy(arena, name.namespace), literal->depth});
    const weir_xml_name xmlns =
        name.prefix.length ? (weir_xml_name){.prefix = WEIR_SLICE("xmlns"), .local = name.prefix}
                           : (weir_xml_name){.local = WEIR_SLICE("xmlns")};
    put_attribute(&literal->text, (attribute){xmlns, name.namespace});
}

size_t weir_xml_literal_open(weir_xml_literal *literal, const char *name, const char **attributes)
{
    enum { DECLARED_MAX = 1000 };
    const size_t before = literal->text.length;
    WEIR_VECTOR(weir_xml_name) used = {0};
    WEIR_VECTOR(attribute) sorted = {0};
    WEIR_PUSH(&used, weir_xml_name_of(name));
    for (; *attributes; attributes += 2) {
        const attribute each = {weir_xml_name_of(attributes[0]), weir_slice_of(attributes[1])};
        WEIR_PUSH(&sorted, each);
        if (each.name.prefix.length) WEIR_PUSH(&used, each.name);
    }
    literal->depth++;
    weir_put_char(&literal->text, '<');
    put_name(&literal->text, used.items[0]);
    WEIR_SORT(&used, compare_prefixes);
    WEIR_SORT(&sorted, compare_attributes);
    WEIR_EACH (each, &used) {
        if (literal->bindings.count <= DECLARED_MAX) declare(literal, *each);
    }
    WEIR_EACH (each, &sorted) put_attribute(&literal->text, *each);
    weir_put_char(&literal->text, '>');
    const size_t work = literal->text.length - before + used.count * literal->bindings.count;
    free(used.items);
    free(sorted.items);
    return literal->bindings.count <= DECLARED_MAX ? work : SIZE_MAX / 2;
}

void weir_xml_literal_close(weir_xml_literal *literal, const char *name)
{
    while (literal->bindings.count &&
           literal->bindings.items[literal->bindings.count - 1].depth == literal->depth) {
        literal->bindings.count--;
    }
    literal->depth--;
    weir_put_text(&literal->text, "</");
    put_name(&literal->text, weir_xml_name_of(name));
    weir_put_char(&literal->text, '>');
}

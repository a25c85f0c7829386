/* XML names as expat reports them, escaping, and the canonical form of an XML literal. */
#pragma once

#include "base/buffer.h"

enum { WEIR_XML_NAME_SEPARATOR = 1 };

#define WEIR_XML_NAMESPACE "http://www.w3.org/XML/1998/namespace"

/* The namespace and the prefix may be empty. */
typedef struct {
    weir_slice namespace, local, prefix;
} weir_xml_name;

weir_xml_name weir_xml_name_of(const char *reported);

/* Whether it is an NCName. */
bool weir_is_xml_name(weir_slice text);

/* Whether an element may bear this NCName. XML's fifth edition allows more letters than its fourth,
 * and parsers, expat among them, keep to the fourth. */
bool weir_xml_parsers_take_name(weir_slice name);

typedef enum { WEIR_XML_TEXT, WEIR_XML_ATTRIBUTE, WEIR_XML_TEXT_ON_ONE_LINE } weir_xml_place;

/* False if it has a character that XML cannot hold at all. */
bool weir_put_xml_text(weir_buffer *out, weir_slice text, weir_xml_place place);

/* Builds Exclusive XML Canonicalization's form of some content. Starts zeroed but for the arena of
 * `text`, to which the caller appends all but the tags. */
typedef struct {
    weir_buffer text;
    size_t depth;
    WEIR_VECTOR(struct weir_xml_binding) bindings; /* Those written on elements that are open. */
} weir_xml_literal;

/* Returns a measure of its work in bytes, which past 1000 open namespaces is beyond any limit. */
size_t weir_xml_literal_open(weir_xml_literal *literal, const char *name, const char **attributes);
void weir_xml_literal_close(weir_xml_literal *literal, const char *name);

/* JSON text (RFC 8259): parsed into trees, and written a piece at a time. */
#pragma once

#include "rdf/json_number.h"
#include "syntax/reading.h"
#include "syntax/tree.h"

typedef struct {
    weir_reading *reading;
    const char *at, *end;
    weir_locator locator;
    size_t value_count;
    bool has_many_events; /* Then `limits.triples` does not bound a value. */
} weir_json_parser;

/* Fails unless `text` is UTF-8. */
weir_status weir_json_start(weir_json_parser *parser, weir_reading *reading, weir_slice text,
                            weir_position origin);

weir_json_parser weir_json_resume(weir_reading *reading, const weir_source *source);

/* Whether the first object, at the top or in an array there, has a field whose name is spelled so,
 * with its quotes. It does not check that the text is JSON. */
bool weir_json_first_object_has(weir_slice text, weir_slice quoted_name);

/* Passes white space and returns the next byte without taking it, or -1 at the end. */
int weir_json_peek(weir_json_parser *parser);
bool weir_json_take(weir_json_parser *parser, char mark);
weir_status weir_json_expected(weir_json_parser *parser, const char *what);

/* Parses the next value, within the limits on one event. The tree may point into the text. */
weir_status weir_json_next(weir_json_parser *parser, weir_tree **tree);

/* Parses a text that holds exactly one value. */
weir_status weir_json_parse(weir_reading *reading, weir_slice text, weir_tree **tree);

/* An object with the fields of both, as a twin's state has them: those of `new` win, nested objects
 * merge in turn, and null removes. Empty unless both are objects. */
weir_slice weir_json_merge(weir_arena *arena, weir_slice old, weir_slice new);

/* Bytes that are not UTF-8 are written as U+FFFD. */
void weir_put_json_string(weir_buffer *out, weir_slice text);

/* A comma, unless this is the start of an object or an array. */
void weir_put_json_comma(weir_buffer *out);

/* These write the comma that is due, the name and the colon, and then the value if they have one.
 */
void weir_put_json_name(weir_buffer *out, weir_slice name);
void weir_put_json_text_field(weir_buffer *out, const char *name, weir_slice text);
void weir_put_json_count_field(weir_buffer *out, const char *name, uint64_t count);

/* Appends a tree that was parsed from JSON in the canonical form of RFC 8785. */
void weir_put_canonical_json(weir_buffer *out, const weir_tree *tree);

/* Appends valid JSON as it is, but for line breaks and the indentation after them. */
void weir_put_json_on_one_line(weir_buffer *out, weir_slice json);

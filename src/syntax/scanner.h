/* The terminals that the Turtle family and SPARQL share.
 *
 * A function that reads something starts at its first byte and stops just after its last. One
 * that fails returns false or WEIR_NO_TERM, and has filled in the scanner's error. */
#pragma once

#include "base/error.h"
#include "rdf/prefixes.h"
#include "rdf/term.h"

typedef struct {
    const char *start, *at, *end;
    weir_position origin; /* Of `start`. Other positions are worked out only for an error. */
    weir_arena *arena;
    weir_prefixes *prefixes;
    weir_slice base; /* Without one, a relative IRI is a name in the empty prefix's namespace. */
    weir_error *error;
} weir_scanner;

enum { WEIR_END_OF_TEXT = -1 };

/* Fails with the position of the first byte that is not UTF-8. */
weir_status weir_check_utf8(weir_slice text, weir_position origin, weir_error *error);

/* Points the scanner at `text`, which must be UTF-8. The caller sets the other fields first. */
bool weir_scanner_start(weir_scanner *scanner, weir_slice text, weir_position origin);

weir_position weir_scanner_position(const weir_scanner *scanner, const char *at);

__attribute__((format(printf, 3, 4))) bool weir_scan_fail(weir_scanner *scanner, const char *at,
                                                          const char *format, ...);

/* Fails here with "expected WHAT, found ...". */
bool weir_scan_expected(weir_scanner *scanner, const char *what);

/* Words "expected WHAT, found ..." for any text, quoting the start of `rest`. */
weir_status weir_fail_expected(weir_error *error, weir_position position, const char *what,
                               weir_slice rest);

/* The byte `ahead` bytes on, or WEIR_END_OF_TEXT. */
static inline int weir_scan_byte(const weir_scanner *scanner, ptrdiff_t ahead)
{
    return scanner->end - scanner->at > ahead ? (uint8_t)scanner->at[ahead] : WEIR_END_OF_TEXT;
}

void weir_scan_rest_of_line(weir_scanner *scanner);

/* Passes white space and comments, and returns the next byte without taking it. */
static inline int weir_scan_peek(weir_scanner *scanner)
{
    for (;;) {
        const int next = weir_scan_byte(scanner, 0);
        if (next == ' ' || next == '\n' || next == '\t' || next == '\r') {
            scanner->at++;
        } else if (next == '#') {
            weir_scan_rest_of_line(scanner);
        } else {
            return next;
        }
    }
}

/* These take the next token if it is the one given, and otherwise only pass white space. */
static inline bool weir_scan_take(weir_scanner *scanner, char mark)
{
    if (weir_scan_peek(scanner) != mark) return false;
    scanner->at++;
    return true;
}

bool weir_scan_take_text(weir_scanner *scanner, const char *text);

/* Whether XML, whose names these derive from, allows it in a name without a colon. */
bool weir_is_name_character(uint32_t character, bool is_first);

/* The name that starts here (PN_PREFIX), not taken. Empty if there is none. */
weir_slice weir_scan_peek_name(const weir_scanner *scanner);

/* A plain word that starts here, not taken: letters, digits and '_', not starting with a digit. */
weir_slice weir_scan_peek_word(const weir_scanner *scanner);

/* The same, but empty if the word is the prefix of a name. */
weir_slice weir_scan_peek_keyword(const weir_scanner *scanner);

/* The name of a SPARQL variable that `text` starts with, after its `?`. It may be empty. */
weir_slice weir_variable_name_in(weir_slice text);

/* Whether a prefixed name starts here. */
bool weir_scan_at_prefixed_name(const weir_scanner *scanner);

/* <...>, with escapes undone but not resolved. It may point into the text. */
bool weir_scan_iri_reference(weir_scanner *scanner, weir_slice *reference);

weir_slice weir_scan_resolve(weir_scanner *scanner, weir_slice reference);

/* What follows `@prefix` or `@base`, up to the dot. It takes effect at once. */
bool weir_scan_declaration(weir_scanner *scanner, bool is_prefix, weir_slice *iri);

/* <...> or a prefixed name. If neither is here, the error says that `what` was expected. */
weir_term weir_scan_iri_as(weir_scanner *scanner, const char *what);

static inline weir_term weir_scan_iri(weir_scanner *scanner)
{
    return weir_scan_iri_as(scanner, "an IRI, as <...> or prefix:name");
}

/* `local` in the namespace of `prefix`, which was written at `at`. */
weir_term weir_scan_expand(weir_scanner *scanner, const char *at, weir_slice prefix,
                           weir_slice local);

/* _:label, without the "_:". */
bool weir_scan_blank_label(weir_scanner *scanner, weir_slice *label);

/* A quoted string, in any of the four styles. It may point into the text. */
bool weir_scan_string(weir_scanner *scanner, weir_slice *text);

/* @en-GB, without the '@'. */
bool weir_scan_language(weir_scanner *scanner, weir_slice *language);

bool weir_is_language_tag(weir_slice text);

/* A string with its language tag or datatype. */
weir_term weir_scan_literal(weir_scanner *scanner);

bool weir_scan_at_number(const weir_scanner *scanner);
weir_term weir_scan_number(weir_scanner *scanner);

/* A literal in any of its forms, or else an IRI: see weir_scan_iri_as. */
weir_term weir_scan_value(weir_scanner *scanner, const char *what);

/* Takes the mark, or fails as weir_scan_expected does. */
static inline bool weir_scan_expect(weir_scanner *scanner, char mark, const char *what)
{
    return weir_scan_take(scanner, mark) || weir_scan_expected(scanner, what);
}

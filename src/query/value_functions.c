/* SPARQL's functions on terms, numbers and times, and its casts. */
#include <math.h>

#include "query/functions.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"

static weir_arena *arena_of(const weir_application *call)
{
    return call->evaluation->arena;
}

static weir_term is_kind(const weir_application *call)
{
    const weir_term_kind kind = weir_term_kind_of(call->arguments[0]);
    return weir_term_boolean((int)(kind > WEIR_STRING ? WEIR_STRING : kind) == call->detail);
}

static weir_term is_numeric(const weir_application *call)
{
    weir_number number;
    return weir_term_boolean(weir_number_of(call->arguments[0], &number));
}

static weir_term str(const weir_application *call)
{
    if (weir_term_is(call->arguments[0], WEIR_BLANK)) return WEIR_NO_TERM;
    weir_spelling room;
    return weir_term_string(arena_of(call), weir_term_text(call->arguments[0], &room));
}

static weir_term lang(const weir_application *call)
{
    if (!weir_term_is_literal(call->arguments[0])) return WEIR_NO_TERM;
    return weir_term_string(arena_of(call), weir_term_language_tag(call->arguments[0]));
}

static weir_term datatype(const weir_application *call)
{
    if (!weir_term_is_literal(call->arguments[0])) return WEIR_NO_TERM;
    return weir_term_iri(arena_of(call), weir_term_datatype(call->arguments[0]));
}

static weir_term iri(const weir_application *call)
{
    const weir_term text = call->arguments[0];
    if (weir_term_is(text, WEIR_IRI)) return text;
    if (!weir_term_is(text, WEIR_STRING)) return WEIR_NO_TERM;
    const weir_slice base = call->evaluation->base;
    const weir_slice whole = base.length
                                 ? weir_iri_resolve(arena_of(call), base, weir_node_text(text))
                                 : weir_node_text(text);
    return weir_iri_is_valid(whole) ? weir_term_iri(arena_of(call), whole) : WEIR_NO_TERM;
}

/* STRDT and STRLANG; the detail is the kind that the second argument must be. */
static weir_term make_literal(const weir_application *call)
{
    if (!weir_term_is(call->arguments[0], WEIR_STRING) ||
        !weir_term_is(call->arguments[1], (weir_term_kind)call->detail) ||
        (call->detail == WEIR_STRING
             ? !weir_is_language_tag(weir_node_text(call->arguments[1]))
             : weir_slice_is(weir_node_text(call->arguments[1]), WEIR_RDF "langString"))) {
        return WEIR_NO_TERM;
    }
    return (call->detail == WEIR_IRI ? weir_term_typed : weir_term_language)(
        arena_of(call), weir_node_text(call->arguments[0]), weir_node_text(call->arguments[1]));
}

static weir_term absolute(const weir_application *call)
{
    weir_number number;
    if (!weir_number_of(call->arguments[0], &number)) return WEIR_NO_TERM;
    number.digits = number.digits < 0 ? -number.digits : number.digits;
    number.real = fabs(number.real);
    return weir_number_term(arena_of(call), &number);
}

static weir_term whole(const weir_application *call)
{
    weir_number number;
    if (!weir_number_of(call->arguments[0], &number)) return WEIR_NO_TERM;
    number = weir_number_round(number, (weir_rounding)call->detail);
    return weir_number_term(arena_of(call), &number);
}

bool weir_function_takes_a_number(const weir_function *function)
{
    return function->apply == absolute || function->apply == whole;
}

static weir_term now(const weir_application *call)
{
    return weir_term_date_time(call->evaluation->now, weir_time_precision(call->evaluation->now));
}

static weir_term zone_as_duration(weir_arena *arena, int minutes)
{
    weir_buffer text = {.arena = arena};
    weir_put_text(&text, minutes < 0 ? "-PT" : minutes ? "PT" : "PT0S");
    if (abs(minutes) >= 60) weir_put_format(&text, "%dH", abs(minutes) / 60);
    if (minutes % 60) weir_put_format(&text, "%dM", abs(minutes) % 60);
    return weir_term_typed(arena, weir_buffer_slice(&text), WEIR_SLICE(WEIR_XSD "dayTimeDuration"));
}

static weir_term zone_as_text(weir_arena *arena, const weir_civil *civil)
{
    const int minutes = civil->zone_minutes;
    if (minutes == 0) return weir_term_string(arena, weir_slice_of(civil->has_zone ? "Z" : ""));
    return weir_term_string(arena, weir_arena_format(arena, "%c%02d:%02d", minutes < 0 ? '-' : '+',
                                                     abs(minutes) / 60, abs(minutes) % 60));
}

enum { YEAR, MONTH, DAY, HOURS, MINUTES, SECONDS, TIMEZONE, TZ };

static weir_term time_part(const weir_application *call)
{
    weir_arena *arena = arena_of(call);
    weir_civil civil;
    if (!weir_value_civil(call->arguments[0], &civil) &&
        (call->evaluation->is_standard ||
         !weir_value_civil(weir_term_as_time(arena, call->arguments[0]), &civil))) {
        return WEIR_NO_TERM;
    }
    const int32_t fields[] = {civil.year, civil.month, civil.day, civil.hour, civil.minute};
    const weir_number seconds = {.family = WEIR_FAMILY_DECIMAL,
                                 .digits = civil.second * INT64_C(1000000000) + civil.nanosecond,
                                 .scale = 9};
    switch (call->detail) {
    case SECONDS: return weir_number_term(arena, &seconds);
    case TIMEZONE: return civil.has_zone ? zone_as_duration(arena, civil.zone_minutes) : 0;
    case TZ: return zone_as_text(arena, &civil);
    default: return weir_term_integer(fields[call->detail]);
    }
}

static weir_term convert_number(weir_arena *arena, weir_number number, weir_family family)
{
    if (family == WEIR_FAMILY_BOOLEAN) {
        const double value = weir_number_to_double(&number);
        return weir_term_boolean(value != 0 && !isnan(value));
    }
    if (family > WEIR_FAMILY_DECIMAL) {
        number.real = weir_number_to_double(&number);
    } else if (!weir_number_is_exact(&number)) {
        /* Fifteen significant digits are as many as every double holds. */
        const int whole_digits = (int)fmax(fmin(floor(log10(fabs(number.real))) + 1, 15), -23);
        const weir_slice text = weir_arena_format(arena, "%.*f", 15 - whole_digits, number.real);
        if (!weir_number_parse(text, WEIR_FAMILY_DECIMAL, &number) ||
            !weir_number_is_exact(&number)) {
            return WEIR_NO_TERM;
        }
    }
    if (family == WEIR_FAMILY_INTEGER) number = weir_number_round(number, WEIR_TOWARDS_ZERO);
    number.family = family;
    return weir_number_term(arena, &number);
}

/* Unlike STR, this spells the value, as XPath does: 1.0e0 is "1". */
static weir_term cast_to_string(const weir_application *call)
{
    weir_arena *arena = arena_of(call);
    weir_term term = call->arguments[0];
    weir_number number;
    bool truth;
    if (weir_value_boolean(term, &truth)) term = weir_term_boolean(truth);
    if (weir_number_of(term, &number)) {
        const double size = fabs(weir_number_to_double(&number));
        const bool is_plain =
            weir_number_is_exact(&number) || size == 0 || (size >= 1e-6 && size < 1e6);
        term = convert_number(arena, number, is_plain ? WEIR_FAMILY_DECIMAL : number.family);
        weir_slice text = weir_term_text_in(arena, term);
        if (weir_slice_ends_with(text, WEIR_SLICE(".0"))) text.length -= 2;
        return weir_term_string(arena, text);
    }
    return str(&(weir_application){call->evaluation, &term, 1, 0, NULL});
}

static weir_term cast(const weir_application *call)
{
    const weir_family family = (weir_family)call->detail;
    weir_term term = call->arguments[0];
    if (weir_term_is(term, WEIR_STRING)) {
        term = weir_term_of_family(arena_of(call), weir_slice_trim(weir_node_text(term)), family);
    }
    if (family > WEIR_FAMILY_BOOLEAN) {
        return weir_term_family(term) == family && weir_value_is_well_formed(term) ? term : 0;
    }
    bool truth;
    if (weir_value_boolean(term, &truth)) term = weir_term_integer(truth);
    weir_number number;
    return weir_number_of(term, &number) ? convert_number(arena_of(call), number, family) : 0;
}

const weir_function weir_value_functions[] = {
    {"isIRI", 1, 1, is_kind, WEIR_IRI, 0},
    {"isURI", 1, 1, is_kind, WEIR_IRI, 0},
    {"isBlank", 1, 1, is_kind, WEIR_BLANK, 0},
    {"isLiteral", 1, 1, is_kind, WEIR_STRING, 0},
    {"isNumeric", 1, 1, is_numeric, 0, 0},
    {"STR", 1, 1, str, 0, 0},
    {"LANG", 1, 1, lang, 0, 0},
    {"DATATYPE", 1, 1, datatype, 0, 0},
    {"IRI", 1, 1, iri, 0, 0},
    {"URI", 1, 1, iri, 0, 0},
    {"STRDT", 2, 2, make_literal, WEIR_IRI, 0},
    {"STRLANG", 2, 2, make_literal, WEIR_STRING, 0},
    {"ABS", 1, 1, absolute, 0, 0},
    {"CEIL", 1, 1, whole, WEIR_CEILING, 0},
    {"FLOOR", 1, 1, whole, WEIR_FLOOR, 0},
    {"ROUND", 1, 1, whole, WEIR_HALF_UP, 0},
    {"NOW", 0, 0, now, 0, 0},
    {"YEAR", 1, 1, time_part, YEAR, 0},
    {"MONTH", 1, 1, time_part, MONTH, 0},
    {"DAY", 1, 1, time_part, DAY, 0},
    {"HOURS", 1, 1, time_part, HOURS, 0},
    {"MINUTES", 1, 1, time_part, MINUTES, 0},
    {"SECONDS", 1, 1, time_part, SECONDS, 0},
    {"TIMEZONE", 1, 1, time_part, TIMEZONE, 0},
    {"TZ", 1, 1, time_part, TZ, 0},
    {WEIR_XSD "string", 1, 1, cast_to_string, 0, 0},
    {WEIR_XSD "integer", 1, 1, cast, WEIR_FAMILY_INTEGER, 0},
    {WEIR_XSD "decimal", 1, 1, cast, WEIR_FAMILY_DECIMAL, 0},
    {WEIR_XSD "float", 1, 1, cast, WEIR_FAMILY_FLOAT, 0},
    {WEIR_XSD "double", 1, 1, cast, WEIR_FAMILY_DOUBLE, 0},
    {WEIR_XSD "boolean", 1, 1, cast, WEIR_FAMILY_BOOLEAN, 0},
    {WEIR_XSD "dateTime", 1, 1, cast, WEIR_FAMILY_DATE_TIME, 0},
    {WEIR_XSD "date", 1, 1, cast, WEIR_FAMILY_DATE, 0},
    {0},
};

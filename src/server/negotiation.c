/* Which format a client gets. */
#include "server/request.h"

/* The weight of one entry of an Accept header, from its parameters. */
static double quality_of(weir_slice parameters)
{
    weir_number quality = {.family = WEIR_FAMILY_INTEGER, .digits = 1};
    while (parameters.length) {
        weir_slice value = weir_slice_trim(weir_slice_split(&parameters, ';'));
        if (weir_slice_is_folded(weir_slice_split(&value, '='), "q")) {
            weir_number_parse(value, WEIR_FAMILY_DECIMAL, &quality);
        }
    }
    return weir_number_to_double(&quality);
}

int weir_request_negotiate(const weir_request *request, int (*choice_for)(weir_slice type),
                           int usual)
{
    weir_slice accepted = weir_request_header(request, "Accept");
    int chosen = accepted.length ? -1 : usual;
    for (double best = 0; accepted.length;) {
        weir_slice parameters = weir_slice_split(&accepted, ',');
        const weir_slice type = weir_slice_trim(weir_slice_split(&parameters, ';'));
        const bool is_open = weir_slice_ends_with(type, WEIR_SLICE("/*")) ||
                             weir_slice_is_folded(type, "text/event-stream");
        const int offered = is_open ? usual : choice_for(type);
        const double quality = quality_of(parameters) * (is_open ? 0.999 : 1);
        if (offered < 0 || quality <= best) continue;
        chosen = offered;
        best = quality;
    }
    return chosen;
}

static int format_for(weir_slice type)
{
    const weir_format format = weir_output_format_of_media_type(type);
    return format ? (int)format : -1;
}

weir_status weir_request_format(weir_request *request, weir_format usual, weir_format *format)
{
    const weir_slice named = weir_request_parameter(request, "format");
    if (named.length) return weir_output_format_named(named, format, &request->error);
    const int chosen = weir_request_negotiate(request, format_for, (int)usual);
    *format = chosen < 0 ? WEIR_FORMAT_UNKNOWN : (weir_format)chosen;
    if (*format) return WEIR_OK;
    return weir_fail(
        &request->error, WEIR_UNSUPPORTED,
        "weir writes application/x-ndjson, and RDF such as text/turtle, application/ld+json and "
        "application/rdf+xml; accept one of those, or give ?format=");
}

weir_status weir_request_document_format(weir_request *request, weir_format usual,
                                         weir_format *format)
{
    WEIR_TRY(weir_request_format(request, usual, format));
    if (*format == WEIR_NDJSON) *format = WEIR_JSONLD;
    return WEIR_OK;
}

weir_format weir_request_graph_format(const weir_request *request, weir_format usual)
{
    const int chosen = weir_request_negotiate(request, format_for, (int)usual);
    return chosen < 0              ? WEIR_FORMAT_UNKNOWN
           : chosen == WEIR_NDJSON ? WEIR_JSONLD
                                   : (weir_format)chosen;
}

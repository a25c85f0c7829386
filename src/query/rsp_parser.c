/* What RSP-QL adds to SPARQL, as RSP4J and as RSP-JS write it. */
#include "base/text.h"
#include "query/sparql_parser.h"
#include "rdf/iri.h"

static bool check_allowed(weir_sparql_parser *self)
{
    return self->has_windows ||
           weir_scan_fail(&self->base.in, self->base.in.at,
                          "this is RSP-QL, which runs as a subscription's `query`");
}

bool weir_rsp_register(weir_sparql_parser *self)
{
    static const char *const operators[] = {"RSTREAM", "ISTREAM", "DSTREAM"};
    if (!weir_sparql_at(self, "REGISTER")) return true;
    if (!check_allowed(self)) return false;
    weir_sparql_take(self, "REGISTER");
    for (size_t i = 0; i < WEIR_COUNT(operators); i++) {
        if (!weir_sparql_take(self, operators[i])) continue;
        self->query->stream_operator = (weir_stream_operator)i;
        return weir_sparql_iri(self) && weir_sparql_expect(self, "AS");
    }
    return weir_scan_expected(&self->base.in, "RSTREAM, ISTREAM or DSTREAM");
}

/* A bare number is a count of events, or else of milliseconds. */
static bool parse_extent(weir_sparql_parser *self, bool is_counted, int64_t *extent)
{
    weir_scanner *in = &self->base.in;
    weir_scan_peek(in);
    const char *const start = in->at;
    while (weir_is_alphanumeric(weir_scan_byte(in, 0)) || weir_scan_byte(in, 0) == '.') in->at++;
    const weir_slice text = weir_slice_between(start, in->at);
    uint64_t count;
    *extent = 0;
    if (weir_slice_to_count(text, &count)) {
        if (count <= (is_counted ? UINT32_MAX : UINT64_C(1) << 44)) {
            *extent = (int64_t)count * (is_counted ? 1 : 1000);
        }
    } else if (!is_counted && !weir_duration_parse(text, extent)) {
        *extent = 0;
    }
    if (*extent >= (is_counted ? 1 : 1000)) return true;
    in->at = start;
    return weir_scan_expected(in, is_counted
                                      ? "a number of events, from 1"
                                      : "a duration of 1 ms or more, such as PT10S, 10s or 10000");
}

static bool parse_bounds(weir_sparql_parser *self, weir_query_window *window)
{
    enum { OVERLAP_MAX = 10000 };
    weir_scanner *in = &self->base.in;
    if (!weir_sparql_expect_mark(self, '[')) return false;
    const char *const start = in->at;
    window->is_counted = weir_sparql_take(self, "ELEMENTS");
    if (!window->is_counted && !weir_sparql_take(self, "RANGE")) {
        return weir_scan_expected(in, "RANGE or ELEMENTS");
    }
    if (!parse_extent(self, window->is_counted, &window->range)) return false;
    window->step = window->range;
    if (weir_sparql_take(self, "STEP") && !parse_extent(self, window->is_counted, &window->step)) {
        return false;
    }
    if (!window->is_counted && window->range / window->step > OVERLAP_MAX) {
        return weir_scan_fail(in, start, "RANGE may be up to %d times STEP", OVERLAP_MAX);
    }
    return weir_sparql_expect_mark(self, ']');
}

bool weir_rsp_window(weir_sparql_parser *self)
{
    enum { WINDOWS_MAX = 16 };
    weir_scanner *in = &self->base.in;
    const char *const start = in->at;
    if (!check_allowed(self) || !weir_sparql_take(self, "WINDOW")) return false;
    weir_query_window window = {.name = weir_sparql_iri(self)};
    if (!window.name || !weir_sparql_expect(self, "ON")) return false;
    WEIR_EACH (other, &self->query->windows) {
        if (weir_term_equal(other->name, window.name)) {
            return weir_scan_fail(in, start, "another window has this name");
        }
    }
    if (self->query->windows.count == WINDOWS_MAX) {
        return weir_scan_fail(in, start, "a query may have %d windows", WINDOWS_MAX);
    }
    weir_sparql_take(self, "STREAM");
    weir_scan_peek(in);
    window.position = weir_scanner_position(in, in->at);
    const weir_term stream = weir_sparql_iri(self);
    if (!stream || !parse_bounds(self, &window)) return false;
    window.stream = weir_arena_copy(in->arena, weir_iri_local_name(weir_node_text(stream)));
    WEIR_ARENA_PUSH(in->arena, &self->query->windows, window);
    return true;
}

bool weir_rsp_use_window(weir_sparql_parser *self, const char *at, weir_spot name)
{
    bool is_declared = false;
    WEIR_EACH (window, &self->query->windows) {
        if (name.term && !weir_term_equal(name.term, window->name)) continue;
        is_declared = window->is_used = true;
    }
    return is_declared ||
           weir_scan_fail(&self->base.in, at, "no FROM NAMED WINDOW declares this window");
}

bool weir_rsp_check(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    WEIR_EACH (window, &self->query->windows) {
        if (window->is_used) continue;
        weir_error_set(in->error, window->position, WEIR_BAD_INPUT,
                       "no WINDOW { } reads this window; other patterns read the knowledge base");
        return false;
    }
    if (self->query->form == WEIR_DESCRIBE) {
        return weir_scan_fail(in, in->start, "a window's query is a SELECT, an ASK or a CONSTRUCT");
    }
    if (self->query->form == WEIR_ASK && self->query->stream_operator != WEIR_RSTREAM) {
        return weir_scan_fail(in, in->start, "ASK has no rows for ISTREAM or DSTREAM to compare");
    }
    return self->query->windows.count ||
           weir_scan_fail(
               in, in->start,
               "the query has no window; add FROM NAMED WINDOW :w ON <stream> [RANGE PT10S]");
}

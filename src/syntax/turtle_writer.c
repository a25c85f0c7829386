#include "syntax/turtle_writer.h"

#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"

typedef struct {
    weir_buffer *out;
    const weir_prefixes *prefixes; /* NULL to write every term in full. */
    bool used[WEIR_SHORTENING_MAX];
    bool on_one_line;
} writer;

/* Some other names need no escapes either, but these are safe with every reader. */
static bool is_simple_local_name(weir_slice name)
{
    for (size_t i = 0; i < name.length; i++) {
        const char c = name.data[i];
        if (!weir_is_alphanumeric(c) && c != '_' && (c != '-' || i == 0)) return false;
    }
    return true;
}

static void put_iri(writer *self, weir_slice iri)
{
    const size_t index = self->prefixes ? weir_prefixes_shorten(self->prefixes, iri) : SIZE_MAX;
    const weir_prefix *prefix = index == SIZE_MAX ? NULL : self->prefixes->all.items[index];
    if (prefix && is_simple_local_name(weir_slice_after(iri, prefix->iri.length))) {
        self->used[index] = true;
        weir_put(self->out, prefix->name);
        weir_put_char(self->out, ':');
        weir_put(self->out, weir_slice_after(iri, prefix->iri.length));
        return;
    }
    weir_put_char(self->out, '<');
    weir_put(self->out, iri);
    weir_put_char(self->out, '>');
}

static void put_term(writer *self, weir_term term)
{
    weir_spelling room;
    const weir_slice text = weir_term_text(term, &room);
    const weir_term_kind kind = weir_term_kind_of(term);
    if (kind == WEIR_IRI) {
        put_iri(self, text);
    } else if (kind == WEIR_BLANK) {
        weir_put_text(self->out, "_:");
        weir_put(self->out, text);
    } else if (self->prefixes && weir_term_is_inline(term) &&
               weir_term_tag(term) != WEIR_TAG_DATE_TIME) {
        weir_put(self->out, text);
    } else {
        weir_put_json_string(self->out, text); /* Every escape that it writes is Turtle's too. */
        if (kind == WEIR_LANGUAGE) {
            weir_put_char(self->out, '@');
            weir_put(self->out, weir_term_language_tag(term));
        } else if (kind == WEIR_TYPED) {
            weir_put_text(self->out, "^^");
            put_iri(self, weir_term_datatype(term));
        }
    }
}

void weir_put_term(weir_buffer *out, weir_term term)
{
    put_term(&(writer){.out = out}, term);
}

void weir_put_short_term(weir_buffer *out, const weir_prefixes *prefixes, weir_term term)
{
    put_term(&(writer){.out = out, .prefixes = prefixes}, term);
}

static void write_statements(writer *self, const weir_graph *graph, bool with_graphs)
{
    WEIR_EACH (quad, graph) {
        for (size_t place = 0; place < (with_graphs && quad->graph ? 4U : 3U); place++) {
            put_term(self, quad->at[place]);
            weir_put_char(self->out, ' ');
        }
        weir_put_text(self->out, ".\n");
    }
}

static void put_break(writer *self, unsigned indent)
{
    weir_put_char(self->out, self->on_one_line ? ' ' : '\n');
    while (!self->on_one_line && indent--) weir_put_text(self->out, "    ");
}

/* How much of `quad` goes without saying after `before`: its graph, subject and predicate. */
static unsigned shared_levels(const weir_quad *before, const weir_quad *quad, bool with_graphs)
{
    if (with_graphs && !weir_term_equal(before->graph, quad->graph)) return 0;
    if (!weir_term_equal(before->subject, quad->subject)) return 1;
    return weir_term_equal(before->predicate, quad->predicate) ? 3 : 2;
}

static void write_quad(writer *self, const weir_quad *quad, unsigned shared, bool in_graph)
{
    if (shared == 0 && in_graph) {
        put_term(self, quad->graph);
        weir_put_text(self->out, " {");
        put_break(self, 1);
    }
    if (shared <= 1) {
        put_term(self, quad->subject);
        weir_put_char(self->out, ' ');
    }
    if (shared <= 2) {
        if (weir_term_equal(quad->predicate, weir_vocabulary->type)) {
            weir_put_char(self->out, 'a');
        } else {
            put_term(self, quad->predicate);
        }
        weir_put_char(self->out, ' ');
    }
    put_term(self, quad->object);
}

static void write_grouped(writer *self, const weir_graph *graph, bool with_graphs)
{
    unsigned shared = 0;
    WEIR_EACH (quad, graph) {
        const bool in_graph = with_graphs && quad->graph;
        const bool is_last = quad + 1 == graph->items + graph->count;
        write_quad(self, quad, shared, in_graph);
        shared = is_last ? 0 : shared_levels(quad, quad + 1, with_graphs);
        weir_put_text(self->out, shared == 3 ? ", " : shared == 2 ? " ;" : " .");
        if (shared == 0 && in_graph) {
            put_break(self, 0);
            weir_put_char(self->out, '}');
        }
        if (shared < 3 && !is_last) put_break(self, shared ? (in_graph ? 1U : 0U) + shared - 1 : 0);
    }
}

void weir_turtle_write(weir_buffer *out, weir_arena *scratch, weir_format format,
                       const weir_graph *graph, const weir_prefixes *prefixes, bool on_one_line)
{
    const bool with_graphs = weir_format_has_graphs(format);
    if (weir_format_is_plain_rdf(format)) {
        write_statements(&(writer){.out = out}, graph, with_graphs);
        return;
    }
    if (graph->count == 0) return;

    /* The body is written first, to learn which prefixes to declare. */
    weir_buffer body = {0};
    writer self = {.out = &body, .prefixes = prefixes, .on_one_line = on_one_line};
    const weir_graph arranged = weir_graph_arranged(scratch, graph);
    write_grouped(&self, &arranged, with_graphs);

    self.out = out;
    for (size_t i = 0; i < WEIR_SHORTENING_MAX; i++) {
        if (!self.used[i]) continue;
        weir_put_text(out, "@prefix ");
        weir_put(out, prefixes->all.items[i]->name);
        weir_put_text(out, ": <");
        weir_put(out, prefixes->all.items[i]->iri);
        weir_put_text(out, "> .");
        put_break(&self, 0);
    }
    weir_put(out, weir_buffer_slice(&body));
    weir_put_char(out, '\n');
    weir_buffer_free(&body);
}

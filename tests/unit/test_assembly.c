/* Events of random shapes, cut into messages at random points under each boundary, must all come
 * out whole: also across snapshots, and with messages that are taken back. */
#include "support.h"

#include "rdf/encoding.h"
#include "rdf/vocabulary.h"
#include "syntax/assembly.h"

enum { TRIAL_COUNT = 1500, EVENTS_MAX = 12, NODES_MAX = 5, FIXED_COUNT = 6, LANES_MAX = 4 };

typedef struct {
    weir_graph triples; /* With its markers, in the order they are sent. */
    size_t sent_count;
    uint64_t checksum;
    unsigned arrival_count;
} sent_event;

typedef struct {
    unsigned seed;
    dice random;
    weir_arena arena;
    weir_boundary boundary;
    weir_assembly *assembly;
    WEIR_VECTOR(sent_event) events;
    size_t arrived_count;
} trial;

/* A blank node is known by the predicate that leads to it, and no predicate is used twice. */
static uint64_t checksum_of(weir_arena *arena, const weir_graph *graph)
{
    const weir_graph_index by_object = weir_graph_index_create(arena, graph, WEIR_O);
    uint64_t sum = 0;
    WEIR_EACH (quad, graph) {
        weir_buffer bytes = {.arena = arena};
        for (size_t place = 0; place < 3; place++) {
            const weir_quad *link =
                weir_graph_first(&by_object, (weir_quad){.object = quad->at[place]});
            const bool is_blank = weir_term_is(quad->at[place], WEIR_BLANK);
            weir_put_term_identity(&bytes, !is_blank ? quad->at[place]
                                           : link    ? link->predicate
                                                     : WEIR_NO_TERM);
        }
        sum += weir_checksum(weir_buffer_slice(&bytes), 0);
    }
    return sum;
}

static weir_term make_node(trial *self, size_t number, bool may_be_named)
{
    /* Labels come round again, under the boundaries that do not follow them. */
    const bool is_named = may_be_named && one_in(&self->random, 2);
    const bool reuses = !is_named && self->boundary.kind != WEIR_BOUNDARY_TRAILER &&
                        self->boundary.kind != WEIR_BOUNDARY_SUBJECT;
    const weir_slice name = weir_arena_format(&self->arena, "%se%zu-%zu", is_named ? "x:" : "",
                                              reuses ? 0 : self->events.count, number);
    return (is_named ? weir_term_iri : weir_term_blank)(&self->arena, name);
}

static void shuffle(dice *random, weir_graph *graph)
{
    for (size_t i = graph->count; i > 1; i--) {
        const size_t other = roll(random, i);
        const weir_quad swapped = graph->items[other];
        graph->items[other] = graph->items[i - 1];
        graph->items[i - 1] = swapped;
    }
}

/* A tree of nodes, each with something said of it, and links back up it. */
static weir_graph make_graph(trial *self, weir_term root)
{
    dice *random = &self->random;
    weir_arena *arena = &self->arena;
    const bool is_run = self->boundary.kind == WEIR_BOUNDARY_SUBJECT;
    const size_t count = self->boundary.count ? self->boundary.count : 1 + roll(random, 12);
    weir_term nodes[NODES_MAX] = {root};
    size_t node_count = 1;
    bool is_fresh = false;
    weir_graph graph = {0};
    for (size_t i = 0; i < count; i++) {
        const weir_term subject = nodes[is_fresh ? node_count - 1 : roll(random, node_count)];
        weir_term object = weir_term_integer((int64_t)self->events.count);
        is_fresh = node_count < NODES_MAX && i + 1 < count && one_in(random, 3);
        if (is_fresh) {
            object = nodes[node_count] = make_node(self, node_count, !is_run);
            node_count++;
        } else if (weir_term_is(root, WEIR_IRI) && one_in(random, 8)) {
            object = root;
        }
        const weir_term predicate =
            weir_term_iri(arena, weir_arena_format(arena, "x:p%zu-%zu", self->events.count, i));
        WEIR_ARENA_PUSH(arena, &graph, weir_triple(subject, predicate, object));
    }
    if (!is_run) shuffle(random, &graph);
    return graph;
}

static void make_event(trial *self)
{
    const weir_boundary_kind kind = self->boundary.kind;
    const weir_term root = make_node(self, 0, true);
    const weir_graph graph = make_graph(self, root);
    sent_event event = {.checksum = checksum_of(&self->arena, &graph)};
    if (kind == WEIR_BOUNDARY_HEADER) {
        WEIR_ARENA_PUSH(&self->arena, &event.triples,
                        weir_triple(root, weir_vocabulary->triple_count,
                                    weir_term_integer((int64_t)graph.count)));
    }
    WEIR_EACH (triple, &graph) WEIR_ARENA_PUSH(&self->arena, &event.triples, *triple);
    if (kind > WEIR_BOUNDARY_HEADER) {
        WEIR_ARENA_PUSH(&self->arena, &event.triples,
                        weir_triple(root, weir_vocabulary->end, weir_term_boolean(true)));
    }
    WEIR_ARENA_PUSH(&self->arena, &self->events, event);
}

/* All the triples; under `trailer`, those of several events in a random weave. */
static weir_graph weave(trial *self)
{
    const size_t lane_count =
        self->boundary.kind == WEIR_BOUNDARY_TRAILER ? 1 + roll(&self->random, LANES_MAX) : 1;
    weir_graph all = {0};
    for (size_t first = 0; first < self->events.count;) {
        const size_t lane = first + roll(&self->random, lane_count);
        sent_event *event = &self->events.items[lane < self->events.count ? lane : first];
        if (event->sent_count < event->triples.count) {
            WEIR_ARENA_PUSH(&self->arena, &all, event->triples.items[event->sent_count++]);
        }
        first += self->events.items[first].sent_count == self->events.items[first].triples.count;
    }
    return all;
}

static void receive(trial *self, const weir_cuts *cuts)
{
    WEIR_EACH (cut, cuts) {
        const uint64_t checksum = checksum_of(&self->arena, &cut->event.graph);
        size_t index = 0;
        while (index < self->events.count && self->events.items[index].checksum != checksum) {
            index++;
        }
        const bool is_in_turn =
            index == self->arrived_count++ || self->boundary.kind == WEIR_BOUNDARY_TRAILER;
        if (cut->fault || index == self->events.count || !is_in_turn ||
            self->events.items[index].arrival_count++) {
            fail_msg("seed %u: %s", self->seed,
                     cut->fault ? cut->fault : "an event is not as it was sent");
        }
    }
    weir_assembly_commit(self->assembly);
}

static void restart(trial *self)
{
    weir_buffer saved = {.arena = &self->arena};
    weir_assembly_save(self->assembly, &saved);
    weir_assembly_destroy(self->assembly);
    self->assembly = weir_assembly_create(self->boundary);
    weir_decoder in = {.rest = weir_buffer_slice(&saved)};
    weir_assembly_restore(self->assembly, &in);
    assert_true(!in.failed && in.rest.length == 0);
}

static void send_all(trial *self, weir_graph rest)
{
    weir_error error;
    weir_reading reading = {.arena = &self->arena, .limits = &WEIR_DEFAULT_LIMITS, .error = &error};
    const size_t size_max = 1 + roll(&self->random, 30);
    while (rest.count) {
        const size_t size = 1 + roll(&self->random, rest.count < size_max ? rest.count : size_max);
        weir_cuts cuts = {0};
        assert_int_equal(weir_assembly_add(self->assembly, &reading,
                                           &(weir_parts){.triples = {rest.items, size, 0}}, 0,
                                           &cuts),
                         WEIR_OK);
        if (one_in(&self->random, 5)) {
            weir_assembly_roll_back(self->assembly);
            continue;
        }
        receive(self, &cuts);
        rest = (weir_graph){rest.items + size, rest.count - size, 0};
        if (one_in(&self->random, 5)) restart(self);
    }
    weir_cuts last = {0};
    weir_assembly_expire(self->assembly, &reading, 1, 1, &last);
    assert_int_equal(last.count, self->boundary.kind == WEIR_BOUNDARY_SUBJECT);
    receive(self, &last);
}

static void run_trials(weir_boundary boundary)
{
    for (unsigned seed = 0; seed < TRIAL_COUNT; seed++) {
        trial self = {.seed = seed,
                      .random = dice_for(seed),
                      .boundary = boundary,
                      .assembly = weir_assembly_create(boundary)};
        for (size_t count = 1 + roll(&self.random, EVENTS_MAX); count > 0; count--) {
            make_event(&self);
        }
        send_all(&self, weave(&self));
        if (self.arrived_count != self.events.count) fail_msg("seed %u: an event is missing", seed);
        assert_int_equal(weir_assembly_measure(self.assembly).weight, 0);
        weir_assembly_destroy(self.assembly);
        weir_arena_free(&self.arena);
    }
}

TEST(by_subject)
{
    run_trials((weir_boundary){WEIR_BOUNDARY_SUBJECT, 0});
}

TEST(by_count)
{
    run_trials((weir_boundary){WEIR_BOUNDARY_COUNT, 1});
    run_trials((weir_boundary){WEIR_BOUNDARY_COUNT, FIXED_COUNT});
}

TEST(by_header)
{
    run_trials((weir_boundary){WEIR_BOUNDARY_HEADER, 0});
}

TEST(by_separator)
{
    run_trials((weir_boundary){WEIR_BOUNDARY_SEPARATOR, 0});
}

TEST(by_trailer_and_interleaved)
{
    run_trials((weir_boundary){WEIR_BOUNDARY_TRAILER, 0});
}

RUN_TESTS(CASE(by_subject), CASE(by_count), CASE(by_header), CASE(by_separator),
          CASE(by_trailer_and_interleaved))

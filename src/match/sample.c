#include "match/sample.h"

#include "base/limits.h"
#include "knowledge/entailment.h"
#include "match/localities.h"
#include "match/readers.h"
#include "rdf/vocabulary.h"

typedef struct weir_sample_views {
    struct backed_dataset {
        weir_dataset dataset; /* First, so that its functions lead back here. */
        struct weir_sample_views *views;
    } set, bag;
    weir_draft draft;
    weir_stored_view stored;
    weir_entailed_view knowledge, event;
    weir_dataset *graphs;
    weir_view *stated;
    weir_schema schema;
    weir_graph entailed;
    weir_focus focus;
    weir_term_set classes;
    bool knows_classes;
    struct survey *survey;
} views;

typedef struct survey {
    weir_draft draft;
    weir_stored_view stored;
    weir_schema schema;
    weir_entailed_view entailed;
    weir_budget budget;
    weir_ontology ontology;
    weir_tag_read read;
    weir_term_set readers;
    weir_profiles localities;
    weir_profile facets[WEIR_FACET_COUNT];
    bool knows_readers, knows_localities, knows_facets[WEIR_FACET_COUNT];
} survey;

weir_sample weir_sample_of(weir_arena *arena, const weir_event *event,
                           const weir_quad_store *knowledge, weir_time now)
{
    return (weir_sample){.arena = arena,
                         .event = event,
                         .knowledge = knowledge,
                         .now = now,
                         .work = WEIR_DEFAULT_LIMITS.work,
                         .may_have_axioms = true};
}

static views *views_of(weir_sample *sample)
{
    if (sample->views) return sample->views;
    views *self = sample->views = WEIR_ARENA_NEW(sample->arena, views);
    self->draft =
        (weir_draft){.store = sample->knowledge, .commit = WEIR_PRESENT, .reads = sample->reads};
    self->stored = weir_draft_view(&self->draft, WEIR_NO_TERM);
    self->stated = weir_view_of_graph(sample->arena, &sample->event->graph);
    const bool has_knowledge = weir_quad_store_count(sample->knowledge, WEIR_ALL_LAYERS) > 0;
    self->schema = weir_schema_of(sample->arena, has_knowledge ? &self->stored.view : NULL,
                                  sample->may_have_axioms ? self->stated : NULL);
    self->knowledge = weir_view_entailed(&self->stored.view, &self->schema);
    self->event = weir_view_entailed(self->stated, &self->schema);
    return self;
}

static weir_budget budget_for_axioms(const weir_sample *sample)
{
    enum { STEPS_A_TRIPLE = 64 };
    return weir_budget_of(sample->work + STEPS_A_TRIPLE * sample->event->graph.count);
}

weir_focus *weir_sample_focus(weir_sample *sample)
{
    views *self = views_of(sample);
    if (self->focus.graph) return &self->focus;
    weir_budget budget = budget_for_axioms(sample);
    self->entailed = weir_graph_entailed(&sample->event->graph, self->stated, &self->schema,
                                         (weir_effort){sample->arena, &budget});
    if (weir_budget_overrun(&budget)) {
        self->entailed = sample->event->graph;
        sample->lacks_entailments = true;
    }
    self->focus =
        (weir_focus){.arena = sample->arena, .graph = &self->entailed, .root = sample->event->root};
    if (weir_schema_has_aliases(&self->schema)) self->focus.view = &self->event.view;
    return &self->focus;
}

weir_schema *weir_sample_schema(weir_sample *sample)
{
    return &views_of(sample)->schema;
}

static weir_dataset *graphs_of(weir_dataset *dataset)
{
    views *self = ((struct backed_dataset *)dataset)->views;
    if (!self->graphs) {
        self->graphs = weir_dataset_entailed(
            weir_draft_dataset(&self->draft, self->schema.arena, (weir_graph_choice){0}),
            &self->schema);
    }
    return self->graphs;
}

static bool each_graph(weir_dataset *dataset, weir_effort effort, weir_term name, weir_quad hint,
                       weir_graph_visitor visitor)
{
    weir_dataset *graphs = graphs_of(dataset);
    return graphs->each_graph(graphs, effort, name, hint, visitor);
}

static size_t estimate(weir_dataset *dataset, weir_term name, weir_quad like)
{
    weir_dataset *graphs = graphs_of(dataset);
    return graphs->estimate(graphs, name, like);
}

static weir_dataset *dataset_of(weir_sample *sample, bool is_bag)
{
    views *self = views_of(sample);
    struct backed_dataset *own = is_bag ? &self->bag : &self->set;
    if (!own->views) {
        const weir_focus *focus = weir_sample_focus(sample);
        weir_view *view = is_bag        ? weir_view_of_bag(sample->arena, focus->graph, focus->view)
                          : focus->view ? focus->view
                                        : weir_view_of_graph(sample->arena, focus->graph);
        *own = (struct backed_dataset){{view, each_graph, estimate}, self};
    }
    return &own->dataset;
}

weir_dataset *weir_sample_dataset(weir_sample *sample)
{
    return dataset_of(sample, false);
}

weir_dataset *weir_sample_bag(weir_sample *sample)
{
    return dataset_of(sample, true);
}

const weir_term_set *weir_sample_classes(weir_sample *sample)
{
    views *self = views_of(sample);
    if (self->knows_classes) return &self->classes;
    self->knows_classes = true;
    weir_budget budget = budget_for_axioms(sample);
    weir_view *const places[] = {&self->event.view, &self->knowledge.view};
    const weir_term things[] = {sample->event->root, sample->event->twin};
    for (size_t thing = weir_term_equal(things[0], things[1]); thing < WEIR_COUNT(things);
         thing++) {
        for (size_t place = 0; things[thing] && place < WEIR_COUNT(places); place++) {
            weir_view_collect(places[place], (weir_effort){sample->arena, &budget},
                              weir_triple(things[thing], weir_vocabulary->type, 0), WEIR_OBJECT,
                              &self->classes);
        }
    }
    sample->lacks_entailments |= weir_budget_overrun(&budget);
    return &self->classes;
}

static survey *survey_of(weir_sample *sample)
{
    views *all = views_of(sample);
    if (all->survey) return all->survey;
    survey *self = all->survey = WEIR_ARENA_NEW(sample->arena, survey);
    self->draft = all->draft;
    self->draft.is_loaded_only = true;
    self->stored = weir_draft_view(&self->draft, WEIR_NO_TERM);
    self->schema = (weir_schema){.arena = sample->arena,
                                 .views = {&self->stored.view},
                                 .kinds = {all->schema.kinds[0]},
                                 .answers = {.arena = sample->arena}};
    self->entailed = weir_view_entailed(&self->stored.view, &self->schema);
    self->budget = weir_budget_of(sample->work);
    self->ontology = (weir_ontology){&self->entailed.view,
                                     &self->schema,
                                     {sample->arena, &self->budget},
                                     sample->lexicon,
                                     sample->reads};
    self->read =
        weir_read_completed(sample->arena, sample->event, weir_sample_focus(sample)->graph);
    if (!self->read.broker) self->read.broker = sample->broker;
    return self;
}

static const weir_terms *readers_of(weir_sample *sample, survey *self)
{
    if (!self->knows_readers) {
        WEIR_EACH (reader, &self->read.readers) {
            weir_expect_reader(sample->arena, sample->knowledge, *reader);
        }
        sample->has_unknown_reader =
            !weir_add_readers(&self->ontology, &self->read, &self->readers);
    }
    self->knows_readers = true;
    return &self->readers.terms;
}

const weir_profiles *weir_sample_localities(weir_sample *sample)
{
    survey *self = survey_of(sample);
    if (self->knows_localities) return &self->localities;
    self->knows_localities = true;
    weir_term_set things = {0};
    const weir_terms *readers = readers_of(sample, self);
    WEIR_EACH (reader, readers) weir_term_set_add(sample->arena, &things, *reader);
    const size_t named_count = weir_add_brokers(&self->ontology, self->read.broker, &things);
    if (weir_location_is_known(&sample->event->location)) {
        weir_add_fenced_places(&self->ontology, sample->fences, &sample->event->location, &things);
    }
    self->localities = weir_localities_around(&self->ontology, &things, named_count);
    sample->lacks_entailments |= weir_budget_overrun(&self->budget);
    return &self->localities;
}

static weir_profile work_out(weir_sample *sample, survey *self, weir_facet facet)
{
    views *all = views_of(sample);
    weir_terms terms = {0};
    if (facet == WEIR_ITS_ACTIONS) {
        WEIR_EACH (quad, &sample->event->graph) {
            if (!weir_term_equal(quad->predicate, weir_vocabulary->business_step)) continue;
            WEIR_ARENA_PUSH(sample->arena, &terms, quad->object);
        }
        return weir_actions_of(&self->ontology, readers_of(sample, self), &terms);
    }
    if (facet == WEIR_ITS_TAGS) {
        weir_profile tags = {0};
        WEIR_EACH (tag, &self->read.tags) {
            weir_profile_add_tag(&self->ontology, self->ontology.knowledge, *tag, &tags);
        }
        return tags;
    }
    WEIR_EACH (tag, &self->read.tags) {
        WEIR_ARENA_PUSH(sample->arena, &terms, weir_rfid_tag_of(sample->arena, *tag).iri);
    }
    if (terms.count == 0) WEIR_ARENA_PUSH(sample->arena, &terms, weir_sample_twin(sample));
    return weir_contents_of(&self->ontology,
                            (weir_view *[]){&all->event.view, &all->knowledge.view}, &terms);
}

weir_profile *weir_sample_facet(weir_sample *sample, weir_facet facet)
{
    survey *self = survey_of(sample);
    if (!self->knows_facets[facet]) {
        self->knows_facets[facet] = true;
        self->facets[facet] = work_out(sample, self, facet);
        sample->lacks_entailments |= weir_budget_overrun(&self->budget);
    }
    return &self->facets[facet];
}

const weir_ontology *weir_sample_ontology(weir_sample *sample)
{
    return &survey_of(sample)->ontology;
}

weir_term weir_sample_twin(weir_sample *sample)
{
    return sample->event->twin ? sample->event->twin
                               : weir_term_blank(sample->arena, WEIR_SLICE("none"));
}

weir_term weir_sample_root(weir_sample *sample)
{
    return sample->event->root ? sample->event->root : weir_sample_twin(sample);
}

weir_terms weir_sample_values(weir_sample *sample, weir_path_start start, const weir_path *path,
                              weir_budget *budget)
{
    if (start == WEIR_FROM_ROOT) return weir_path_values(path, weir_sample_focus(sample), budget);
    const weir_term subject = start == WEIR_FROM_ROOT_IN_KNOWLEDGE   ? weir_sample_root(sample)
                              : start == WEIR_FROM_TWIN_IN_KNOWLEDGE ? weir_sample_twin(sample)
                                                                     : WEIR_NO_TERM;
    weir_term_set values = {0};
    weir_view_collect(
        subject ? &views_of(sample)->knowledge.view : weir_sample_dataset(sample)->default_graph,
        (weir_effort){sample->arena, budget}, weir_triple(subject, path->predicate, 0),
        start == WEIR_FROM_ANY_OBJECT ? WEIR_SUBJECT : WEIR_OBJECT, &values);
    return values.terms;
}

#include "rdf/prefixes.h"

#include "rdf/vocabulary.h"

enum { SEARCHED_MAX = 8 };

static weir_prefix *find_here(const weir_prefixes *prefixes, weir_slice name)
{
    if (prefixes->all.count > SEARCHED_MAX) return weir_table_find_named(&prefixes->by_name, name);
    WEIR_EACH (prefix, &prefixes->all) {
        if (weir_slice_equal((*prefix)->name, name)) return *prefix;
    }
    return NULL;
}

static weir_prefix *add(weir_prefixes *prefixes, weir_slice name, weir_slice iri)
{
    weir_prefix *prefix = weir_arena_allocate(prefixes->arena, sizeof *prefix);
    *prefix = (weir_prefix){name, iri};
    WEIR_ARENA_PUSH(prefixes->arena, &prefixes->all, prefix);
    prefixes->by_name.arena = prefixes->arena;
    while (prefixes->all.count > SEARCHED_MAX && prefixes->by_name.count < prefixes->all.count) {
        weir_table_add_named(&prefixes->by_name, prefixes->all.items[prefixes->by_name.count]);
    }
    return prefix;
}

void weir_prefixes_set(weir_prefixes *prefixes, weir_slice name, weir_slice iri)
{
    weir_prefix *prefix = find_here(prefixes, name);
    if (prefix) {
        prefix->iri = iri;
    } else {
        add(prefixes, name, iri);
    }
}

void weir_prefixes_add_usual(weir_prefixes *prefixes)
{
    static const char *const usual[][2] = {
        {"", WEIR_DATA},
        {"weir", WEIR_OWN},
        {"rdf", WEIR_RDF},
        {"rdfs", WEIR_RDFS},
        {"owl", "http://www.w3.org/2002/07/owl#"},
        {"xsd", WEIR_XSD},
        {"skos", WEIR_SKOS},
        {"sosa", "http://www.w3.org/ns/sosa/"},
        {"geo", WEIR_GEO},
        {"geof", WEIR_GEOF},
        {"uom", "http://www.opengis.net/def/uom/OGC/1.0/"},
        {"prov", WEIR_PROV},
        {"epcis", WEIR_EPCIS},
        {"cbv", WEIR_CBV},
    };
    for (size_t i = 0; i < WEIR_COUNT(usual); i++) {
        weir_prefixes_set(prefixes, weir_slice_of(usual[i][0]), weir_slice_of(usual[i][1]));
    }
}

const weir_prefix *weir_prefixes_find(weir_prefixes *prefixes, weir_slice name)
{
    const weir_prefix *prefix = find_here(prefixes, name);
    if (prefix || !prefixes->outer) return prefix;
    prefix = weir_prefixes_find(prefixes->outer, name);
    return prefix ? add(prefixes, prefix->name, prefix->iri) : NULL;
}

size_t weir_prefixes_shorten(const weir_prefixes *prefixes, weir_slice iri)
{
    size_t best = SIZE_MAX;
    size_t best_length = 0;
    for (size_t i = 0; i < prefixes->all.count && i < WEIR_SHORTENING_MAX; i++) {
        const weir_slice namespace = prefixes->all.items[i]->iri;
        if (namespace.length > best_length && weir_slice_starts_with(iri, namespace)) {
            best = i;
            best_length = namespace.length;
        }
    }
    return best;
}

#include "query/jena_builtins.h"

#include "query/expression.h"
#include "rdf/number.h"

enum { MANY = WEIR_RULE_PARTS_MAX };

static const weir_builtin builtins[] = {
    {"sum", WEIR_BUILTIN_ARITHMETIC, 3, 3, WEIR_GIVES_LAST, WEIR_ADD, false},
    {"difference", WEIR_BUILTIN_ARITHMETIC, 3, 3, WEIR_GIVES_LAST, WEIR_SUBTRACT, false},
    {"product", WEIR_BUILTIN_ARITHMETIC, 3, 3, WEIR_GIVES_LAST, WEIR_MULTIPLY, false},
    {"quotient", WEIR_BUILTIN_ARITHMETIC, 3, 3, WEIR_GIVES_LAST, WEIR_DIVIDE_WHOLE, false},
    {"addOne", WEIR_BUILTIN_ADD_ONE, 2, 2, WEIR_GIVES_EITHER, 0, false},
    {"min", WEIR_BUILTIN_EXTREME, 3, 3, WEIR_GIVES_LAST, WEIR_IF_GREATER, false},
    {"max", WEIR_BUILTIN_EXTREME, 3, 3, WEIR_GIVES_LAST, WEIR_IF_LESS | WEIR_IF_EQUAL, false},
    {"lessThan", WEIR_BUILTIN_COMPARE, 2, 2, WEIR_GIVES_NONE, WEIR_IF_LESS, false},
    {"greaterThan", WEIR_BUILTIN_COMPARE, 2, 2, WEIR_GIVES_NONE, WEIR_IF_GREATER, false},
    {"le", WEIR_BUILTIN_COMPARE, 2, 2, WEIR_GIVES_NONE, WEIR_IF_LESS | WEIR_IF_EQUAL, false},
    {"ge", WEIR_BUILTIN_COMPARE, 2, 2, WEIR_GIVES_NONE, WEIR_IF_GREATER | WEIR_IF_EQUAL, false},
    {"equal", WEIR_BUILTIN_EQUAL, 2, 2, WEIR_GIVES_NONE, 0, false},
    {"notEqual", WEIR_BUILTIN_EQUAL, 2, 2, WEIR_GIVES_NONE, 0, true},
    {"isLiteral", WEIR_BUILTIN_IS_KIND, 1, 1, WEIR_GIVES_NONE, WEIR_STRING, false},
    {"notLiteral", WEIR_BUILTIN_IS_KIND, 1, 1, WEIR_GIVES_NONE, WEIR_STRING, true},
    {"isBNode", WEIR_BUILTIN_IS_KIND, 1, 1, WEIR_GIVES_NONE, WEIR_BLANK, false},
    {"notBNode", WEIR_BUILTIN_IS_KIND, 1, 1, WEIR_GIVES_NONE, WEIR_BLANK, true},
    {"isFunctor", WEIR_BUILTIN_IS_FUNCTOR, 1, 1, WEIR_GIVES_NONE, 0, false},
    {"notFunctor", WEIR_BUILTIN_IS_FUNCTOR, 1, 1, WEIR_GIVES_NONE, 0, true},
    {"isDType", WEIR_BUILTIN_IS_DATATYPE, 2, 2, WEIR_GIVES_NONE, 0, false},
    {"notDType", WEIR_BUILTIN_IS_DATATYPE, 2, 2, WEIR_GIVES_NONE, 0, true},
    {"bound", WEIR_BUILTIN_BOUND, 1, MANY, WEIR_GIVES_NONE, true, false},
    {"unbound", WEIR_BUILTIN_BOUND, 1, MANY, WEIR_GIVES_NONE, false, false},
    {"makeTemp", WEIR_BUILTIN_MAKE_TEMP, 1, MANY, WEIR_GIVES_ALL, 0, false},
    {"makeSkolem", WEIR_BUILTIN_MAKE_SKOLEM, 1, MANY, WEIR_GIVES_FIRST, 0, false},
    {"strConcat", WEIR_BUILTIN_CONCATENATE, 1, MANY, WEIR_GIVES_LAST, WEIR_STRING, false},
    {"uriConcat", WEIR_BUILTIN_CONCATENATE, 1, MANY, WEIR_GIVES_LAST, WEIR_IRI, false},
    {"regex", WEIR_BUILTIN_REGEX, 2, MANY, WEIR_GIVES_AFTER_TWO, 0, false},
    {"now", WEIR_BUILTIN_NOW, 1, 1, WEIR_GIVES_FIRST, 0, false},
    {"print", WEIR_BUILTIN_PRINT, 0, MANY, WEIR_GIVES_NONE, 0, false},
    {"noValue", WEIR_BUILTIN_NO_VALUE, 2, 3, WEIR_GIVES_NONE, 0, false},
    {"countLiteralValues", WEIR_BUILTIN_COUNT_LITERALS, 3, 3, WEIR_GIVES_LAST, 0, false},
    {"listLength", WEIR_BUILTIN_LIST_LENGTH, 2, 2, WEIR_GIVES_LAST, 0, false},
    {"listEntry", WEIR_BUILTIN_LIST_ENTRY, 3, 3, WEIR_GIVES_LAST, 0, false},
    {"listContains", WEIR_BUILTIN_LIST_CONTAINS, 2, 2, WEIR_GIVES_NONE, 0, false},
    {"listNotContains", WEIR_BUILTIN_LIST_CONTAINS, 2, 2, WEIR_GIVES_NONE, 0, true},
    {"listEqual", WEIR_BUILTIN_LIST_EQUAL, 2, 2, WEIR_GIVES_NONE, 0, false},
    {"listNotEqual", WEIR_BUILTIN_LIST_EQUAL, 2, 2, WEIR_GIVES_NONE, 0, true},
    {"listMapAsSubject", WEIR_BUILTIN_LIST_MAP, 3, 3, WEIR_GIVES_NONE, WEIR_SUBJECT, false},
    {"listMapAsObject", WEIR_BUILTIN_LIST_MAP, 3, 3, WEIR_GIVES_NONE, WEIR_OBJECT, false},
};

#define NO_RETRACTION "a published fact is never withdrawn; facts lapse with their window"
#define NO_BACKWARD "it serves backward and OWL rule sets, and weir runs forward rules"

static const char *const refused[][2] = {
    {"remove", NO_RETRACTION},
    {"drop", NO_RETRACTION},
    {"makeInstance", NO_BACKWARD},
    {"table", NO_BACKWARD},
    {"tableAll", NO_BACKWARD},
    {"assertDisjointPairs", NO_BACKWARD},
    {"hide", "use the reasoner's `hide` field"},
};

const weir_builtin *weir_jena_builtin(weir_slice name, bool in_head, weir_error *error)
{
    weir_suggestion suggestion = {.typed = name};
    for (const weir_builtin *builtin = builtins; builtin < builtins + WEIR_COUNT(builtins);
         builtin++) {
        weir_suggestion_offer(&suggestion, weir_slice_of(builtin->name));
        if (!weir_slice_is(name, builtin->name)) continue;
        if (builtin->kind == WEIR_BUILTIN_PRINT ||
            in_head == (builtin->kind == WEIR_BUILTIN_LIST_MAP)) {
            return builtin;
        }
        weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT, "%s belongs %s the `->`", builtin->name,
                       in_head ? "before" : "after");
        return NULL;
    }
    weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT, "there is no builtin `%.*s`%s",
                   WEIR_SHOW(name), weir_suggestion_phrase(&suggestion));
    for (size_t i = 0; i < WEIR_COUNT(refused); i++) {
        if (!weir_slice_is(name, refused[i][0])) continue;
        weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT, "`%s` is not supported: %s",
                       refused[i][0], refused[i][1]);
    }
    return NULL;
}

/* The entailments of RDF Schema that say something. Left out are the axioms, that every class and
 * property is its own sub-class or sub-property, and that everything is an rdfs:Resource. */
const char weir_jena_rdfs_rules[] =
    "[rdfs2: (?p rdfs:domain ?c) (?s ?p ?o) -> (?s rdf:type ?c)]\n"
    "[rdfs3: (?p rdfs:range ?c) (?s ?p ?o) notLiteral(?o) -> (?o rdf:type ?c)]\n"
    "[rdfs5: (?p rdfs:subPropertyOf ?q) (?q rdfs:subPropertyOf ?r) -> (?p rdfs:subPropertyOf ?r)]\n"
    "[rdfs7: (?p rdfs:subPropertyOf ?q) (?s ?p ?o) -> (?s ?q ?o)]\n"
    "[rdfs9: (?c rdfs:subClassOf ?d) (?s rdf:type ?c) -> (?s rdf:type ?d)]\n"
    "[rdfs11: (?c rdfs:subClassOf ?d) (?d rdfs:subClassOf ?e) -> (?c rdfs:subClassOf ?e)]\n";

/* The terms of EPCIS 2.0, as a JSON-LD context. Each code list is a namespace here, so a code that
 * GS1 adds needs no change. A test holds it to give the graphs that GS1's own context gives. */
#include "rdf/vocabulary.h"
#include "syntax/epcis.h"

#define TERM(name, definition) ",\"" name "\":" definition
#define PLAIN(name) TERM(name, "\"epcis:" name "\"")
#define TYPED_AS(name, iri, type) TERM(name, "{\"@id\":\"" iri "\",\"@type\":\"" type "\"}")
#define TYPED(name, type) TYPED_AS(name, "epcis:" name, type)
#define LINK(name) TYPED(name, "@id")
#define TIME(name) TYPED(name, "xsd:dateTimeStamp")
#define REAL(name) TYPED(name, "xsd:double")
#define CODE_AS(name, property, namespace)                                                         \
    TERM(name, "{\"@id\":\"epcis:" property                                                        \
               "\",\"@type\":\"@vocab\",\"@context\":{\"@vocab\":\"" namespace "\"}}")
#define CODE(name, list) CODE_AS(name, name, WEIR_CBV list "-")
#define NODE(name, terms)                                                                          \
    TERM(name, "{\"@id\":\"epcis:" name "\",\"@context\":{\"@version\":1.1" terms "}}")
#define PARTY(name)                                                                                \
    NODE(name "List", TYPED_AS(name, "epcis:sourceOrDestination", "@id")                           \
                          CODE_AS("type", "sourceOrDestinationType", WEIR_CBV "SDT-"))
#define GS1 "https://gs1.org/voc/"

/* clang-format off */
static const char context[] =
    "{\"@context\":{\"@version\":1.1"
    TERM("epcis", "\"" WEIR_EPCIS "\"") TERM("cbv", "\"" WEIR_CBV "\"") TERM("gs1", "\"" GS1 "\"")
    TERM("cbvmda", "\"urn:epcglobal:cbv:mda:\"") TERM("dcterms", "\"http://purl.org/dc/terms/\"")
    TERM("rdfs", "\"" WEIR_RDFS "\"") TERM("owl", "\"" WEIR_OWL "\"") TERM("xsd", "\"" WEIR_XSD "\"")
    TERM("id", "\"@id\"") TERM("eventID", "\"@id\"") TERM("type", "\"@type\"")

    /* Documents */
    PLAIN("EPCISDocument") PLAIN("EPCISQueryDocument") PLAIN("epcisHeader") PLAIN("epcisBody")
    PLAIN("eventList") PLAIN("queryResults") PLAIN("resultsBody") PLAIN("queryName")
    PLAIN("subscriptionID") PLAIN("instanceIdentifier") PLAIN("masterData") PLAIN("vocabularyList")
    PLAIN("Collection") LINK("children") TYPED("sender", "xsd:string") TYPED("receiver", "xsd:string")
    TYPED_AS("creationDate", "dcterms:created", "xsd:dateTime")
    TYPED_AS("member", "rdfs:member", "@id") TERM("schemaVersion", "\"owl:versionInfo\"")

    /* Which kind, and when */
    PLAIN("ObjectEvent") PLAIN("AggregationEvent") PLAIN("TransactionEvent")
    PLAIN("TransformationEvent") PLAIN("AssociationEvent") PLAIN("action")
    TIME("eventTime") TIME("recordTime") PLAIN("eventTimeZoneOffset")
    NODE("errorDeclaration", TIME("declarationTime") CODE("reason", "ER") LINK("correctiveEventIDs"))

    /* What */
    LINK("epcList") LINK("parentID") LINK("childEPCs") LINK("inputEPCList") LINK("outputEPCList")
    PLAIN("quantityList") PLAIN("childQuantityList") PLAIN("inputQuantityList")
    PLAIN("outputQuantityList") LINK("epcClass") TYPED("quantity", "xsd:decimal") PLAIN("uom")
    LINK("transformationID") PLAIN("ilmd") LINK("certificationInfo")

    /* Where, and why */
    LINK("readPoint") LINK("bizLocation") CODE("bizStep", "BizStep") CODE("disposition", "Disp")
    NODE("persistentDisposition", CODE("set", "Disp") CODE("unset", "Disp"))
    NODE("bizTransactionList",
         TERM("bizTransaction", "\"@id\"") CODE_AS("type", "bizTransactionType", WEIR_CBV "BTT-"))
    PARTY("source") PARTY("destination")

    /* How */
    NODE("sensorElementList",
         TIME("time") LINK("deviceID") LINK("deviceMetadata") LINK("rawData")
         LINK("dataProcessingMethod")
         NODE("sensorMetadata", TIME("startTime") TIME("endTime") LINK("bizRules"))
         NODE("sensorReport",
              CODE_AS("type", "measurementType", GS1) CODE_AS("exception", "exception", GS1)
              CODE("component", "Comp") REAL("value") REAL("minValue") REAL("maxValue")
              REAL("meanValue") REAL("sDev") REAL("percRank") REAL("percValue")
              PLAIN("stringValue") TYPED("booleanValue", "xsd:boolean")
              TYPED("hexBinaryValue", "xsd:hexBinary") LINK("uriValue") LINK("microorganism")
              LINK("chemicalSubstance") LINK("coordinateReferenceSystem")))
    "}}";
/* clang-format on */

weir_slice weir_epcis_context(weir_slice url)
{
    static const char *const urls[] = {WEIR_EPCIS_CONTEXT,
                                       "https://ref.gs1.org/standards/epcis/epcis-context.jsonld",
                                       "https://gs1.github.io/EPCIS/epcis-context.jsonld"};
    for (size_t i = 0; i < WEIR_COUNT(urls); i++) {
        if (weir_slice_is(url, urls[i])) return (weir_slice){context, sizeof context - 1};
    }
    return (weir_slice){0};
}

const char weir_step_names[] =
    "accepting arriving assembling collecting commissioning consigning creating_class_instance "
    "cycle_counting decommissioning departing destroying disassembling dispensing encoding "
    "entering_exiting holding inspecting installing killing loading other packing picking "
    "receiving removing repackaging repairing replacing reserving retail_selling sampling "
    "sensor_reporting shipping staging_outbound stock_taking stocking storing transporting "
    "unloading unpacking void_shipping";

#define STEP WEIR_SLICE(WEIR_CBV "BizStep-")

weir_term weir_step_named(weir_arena *arena, weir_slice name)
{
    for (weir_slice rest = weir_slice_of(weir_step_names); rest.length;) {
        if (weir_slice_equal(weir_slice_split(&rest, ' '), name)) {
            return weir_term_joined(arena, WEIR_IRI, STEP, name);
        }
    }
    return WEIR_NO_TERM;
}

weir_slice weir_step_word(weir_term term)
{
    return weir_term_is(term, WEIR_IRI) && weir_slice_starts_with(weir_node_text(term), STEP)
               ? weir_slice_after(weir_node_text(term), STEP.length)
               : (weir_slice){0};
}
